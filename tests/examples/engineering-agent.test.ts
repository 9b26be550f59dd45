import { expect, onTestFinished, test } from 'vitest'
import { newEmbedded } from '../rig/databases.ts'
import { blocksOf, copyExample } from '../rig/examples.ts'
import { startModelServer } from '../rig/model-server.ts'
import { freePort } from '../rig/ports.ts'

const [startStandIns, startTurnkeep, asEngineer, asApprover] = blocksOf('engineering-agent')

/** As a browser: continues from the link's page, and picks the account on the tracker's. */
async function signIn(link: string, account: string) {
  const begun = await fetch(link, { method: 'POST', redirect: 'manual' })
  const page = begun.headers.get('location')
  const [, choice] = new RegExp(`href="([^"]+)">Sign in as ${account}`).exec(await (await fetch(page)).text())
  const chosen = await fetch(new URL(choice, page), { redirect: 'manual' })
  const cookie = begun.headers.get('set-cookie').split(';')[0]
  return (await fetch(chosen.headers.get('location'), { headers: { cookie } })).status
}

test('the engineering agent runs as its README says', async () => {
  const model = await startModelServer()
  onTestFinished(model.close)
  const steps: Record<string, [string, object][]> = {
    'What is assigned to me?': [['tracker_my_issues', {}]],
    'Deploy checkout 1.4.2.': [
      ['deploys_getService', { service: 'checkout' }],
      ['deploys_deleteService', { service: 'checkout' }],
      ['deploys_createDeployment', { service: 'checkout', requestedBy: 'bob', body: { version: '1.4.2' } }],
    ],
  }
  for (const [message, calls] of Object.entries(steps)) {
    model.script(message, (call) =>
      call.results.length ? call.reply(call.results.join('\n')) : call.callTools(...calls),
    )
  }
  const { terminal } = copyExample('engineering-agent', {
    MODEL_URL: model.baseUrl,
    TRACKER_PORT: String(await freePort()),
    DEPLOYS_PORT: String(await freePort()),
    TURNKEEP_PORT: '0',
    TURNKEEP_DATA_DIR: (await newEmbedded()).dataDir,
  })
  const standIns = terminal(startStandIns)
  await standIns.sees('The tracker is up')
  await terminal(startTurnkeep).sees('is ready at')

  const engineer = terminal(asEngineer)
  await engineer.sees('/connect/')
  const [link] = /http:\S+\/connect\/\S+/.exec(engineer.output())
  expect(engineer.output()).not.toContain('ENG-1')
  expect(await signIn(link, 'ada')).toBe(200)

  await engineer.sees('approvals approve')
  expect(engineer.output().match(/ENG-\d/g)).toEqual(['ENG-1'])
  expect(standIns.output()).not.toContain('Deployed')
  const [, id] = /approvals approve (\S+)/.exec(engineer.output())
  expect([await terminal(asApprover.replace('ID', id)).exited, await engineer.exited]).toEqual([0, 0])
  expect(engineer.output()).toMatch(/"version":"1\.4\.1".*no tool named.*"version":"1\.4\.2"/s)
  expect(standIns.output().match(/Deployed.*/g)).toEqual(['Deployed checkout 1.4.2 for ada'])
})
