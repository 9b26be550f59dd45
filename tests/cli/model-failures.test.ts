import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { configFor } from '../rig/config.ts'
import { scratchFolder } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { run } from './run.ts'

const rig = useNode(eitherDatabase)
const REASON = 'Invalid schema for function state_set.'

test('send gives the provider’s reason to an operator, and not to a user', async () => {
  rig.model.script('Hello', (call) => call.refuse(400, { message: REASON }, { 'x-request-id': 'req_7' }))
  const sendWith = (token: string) =>
    run(['send', '--url', rig.api.url, 'Hello'], { env: { TURNKEEP_TOKEN: token } })
  expect((await sendWith(rig.api.token)).stderr).toContain(
    `The provider said: “${REASON}” (request id req_7).`,
  )
  const { stderr } = await sendWith((await rig.api.as('user', { user: 'ana' })).token)
  expect([stderr.includes('model_rejected'), stderr.includes(REASON)]).toEqual([true, false])
})

test('doctor --call asks each of an agent’s models once, with its tools and settings', async () => {
  const agent = { fallbacks: ['local/strict'], maxOutputTokens: 77, tools: { allow: ['state_set'] } }
  const cwd = scratchFolder()
  writeFileSync(
    join(cwd, 'turnkeep.yaml'),
    JSON.stringify(configFor(rig.model, { agents: { other: {}, shop: agent } })),
  )
  rig.model.otherwise((call) =>
    call.body.model === 'strict' ? call.refuse(400, { message: REASON }) : call.reply(),
  )
  const before = rig.model.calls.length
  const { code, stdout } = await run(['doctor', '--call', 'shop'], { cwd })
  expect(code).toBe(1)
  expect(stdout).toMatch(
    /ok +call +shop on local\/test-model\n.*Tools offered: 1\.\nfail +call +shop on local\/strict\n.*Invalid schema/,
  )
  const sent = {
    max_tokens: 77,
    messages: [{ content: 'You help.' }, {}],
    tools: [{ function: { name: 'state_set' } }],
  }
  expect(rig.model.calls.slice(before).map(({ body }) => body)).toMatchObject([sent, sent])
})

test('doctor --call sends tool_search and the compact list, as a turn with that many tools does', async () => {
  const tool = { type: 'http', url: 'http://127.0.0.1:1/' }
  const tools = Object.fromEntries(Array.from({ length: 137 }, (_, n) => [`crm_${n}`, tool]))
  const cwd = scratchFolder()
  const config = configFor(rig.model, { tools, agents: { shop: { tools: { allow: ['crm_*'] } } } })
  writeFileSync(join(cwd, 'turnkeep.yaml'), JSON.stringify(config))
  const { stdout } = await run(['doctor', '--call', 'shop'], { cwd })
  expect(stdout).toContain('Tools offered: 2, and 137 more through tool_search.')
  expect(rig.model.calls.at(-1).body).toMatchObject({
    messages: [{ content: expect.stringContaining('crm_136') }, {}],
    tools: [{ function: { name: 'tool_search' } }, { function: { name: 'tool_call' } }],
  })
})
