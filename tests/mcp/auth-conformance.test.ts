/** The conformance suite's `auth` scenarios, played by a whole node: a turn waits, a browser signs in, and the call runs. */
import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { beginSignIn, person, visit } from '../connections/scene.ts'
import { startCluster } from '../rig/cluster.ts'
import { scratchFolder } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { plan } from '../rig/plans.ts'
import { until } from '../rig/until.ts'
import { here, peer } from './peers.ts'

const conformance = (args: string[], env = {}) =>
  promisify(execFile)(process.execPath, ['--require', here('loopback.cjs'), peer('conformance'), ...args], {
    cwd: scratchFolder(),
    env: { ...process.env, ...env },
  })

const scenarios = (await conformance(['list', '--client'])).stdout.match(/auth\/\S+/g)

/** The scenarios in which a good client gives up, and what its person is then told. */
const REFUSALS = {
  'auth/resource-mismatch': /meant for another address/,
  'auth/scope-retry-limit': /wants the scopes mcp:admin|still refuses/,
}

function authFor(
  scenario: string,
  { client_id: clientId, client_secret: clientSecret, private_key_pem: privateKey },
) {
  // This scenario wants the address of a metadata document as the id. Whoever hosts one sets it in the config.
  if (scenario === 'auth/basic-cimd')
    return { type: 'oauth', clientId: 'https://conformance-test.local/client-metadata.json' }
  return {
    type: scenario.includes('client-credentials') ? 'client-credentials' : 'oauth',
    clientId,
    clientSecret,
    privateKey,
  }
}

/** Gives the agent's reply, or the page that stopped the sign-in. */
async function play(context, scenario: string, given): Promise<string> {
  const { model, join } = await startCluster(context, eitherDatabase, {
    agents: { helper: { tools: { allow: 'suite_*' } } },
    mcpServers: { suite: { url: given.url, auth: authFor(scenario, given) } },
  })
  const node = await join()
  try {
    const ana = await person(node.api, 'ana')
    const receipt = await ana.send(plan(model, [['suite_test-tool']]))
    for (let signIns = 0; ; signIns++) {
      const turn = await until('the turn has ended or asks anew', async () => {
        const asks = (await node.api.events(receipt)).filter(({ type }) => type === 'connection.requested')
        const seen = await ana.turn(receipt)
        return (seen.endedAt !== null || asks.length > signIns) && seen
      })
      if (turn.endedAt !== null) return turn.reply
      const { page, cookie } = await beginSignIn(ana, 'suite')
      const consented = await fetch(page, { redirect: 'manual' })
      const landing = await visit(consented.headers.get('location'), cookie)
      if (!landing.startsWith('200')) return landing
    }
  } finally {
    await node.stop()
  }
}

test('the suite has its auth scenarios', () => expect(scenarios).toHaveLength(19))

test.for(scenarios)('the conformance scenario %s passes', async (scenario, context) => {
  let outcome = ''
  const relay = createServer(async (request, response) => {
    outcome = await play(context, scenario, await json(request)).catch(String)
    response.end()
  }).listen(0, '127.0.0.1')
  await once(relay, 'listening')
  context.onTestFinished(() => void relay.close())

  const command = `"${process.execPath}" "${here('conformance-relay.cjs')}"`
  const { stdout, stderr } = await conformance(['client', '--command', command, '--scenario', scenario], {
    RELAY_URL: `http://127.0.0.1:${relay.address().port}`,
  }).catch((failed) => failed)
  expect(outcome).toMatch(REFUSALS[scenario] ?? /^test$/)
  expect(stdout + stderr).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/)
})
