import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, type TestContext, test } from 'vitest'
import { startCluster } from '../rig/cluster.ts'
import { scratchFolder } from '../rig/databases.ts'
import { ended, plan, statusesOf } from '../rig/plans.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'

/** A cluster whose module tool `harm` notes its process and then does `what` to it. */
async function clusterWithTool(context: TestContext, what: string) {
  const folder = scratchFolder()
  const [path, journal] = [join(folder, 'harm.mjs'), join(folder, 'journal')]
  writeFileSync(journal, '')
  writeFileSync(
    path,
    `import { appendFileSync } from 'node:fs'
    import { defineTool, z } from 'turnkeep'
    const run = () => { appendFileSync(${JSON.stringify(journal)}, process.pid + ' '); ${what} }
    export default defineTool({ description: 'Harms.', effect: 'read', input: z.object({ n: z.int() }), run })`,
  )
  const server = await startToolServer()
  context.onTestFinished(server.close)
  const cluster = await startCluster(context, 'postgres', {
    agents: { helper: { tools: { allow: '*' } } },
    tools: { harm: { type: 'module', path }, look: server.tool('look', { effect: 'read' }) },
  })
  return { ...cluster, server, runs: () => readFileSync(journal, 'utf8').split(' ').length - 1 }
}

describe.concurrent('a module tool', { timeout: 120_000 }, () => {
  test('that freezes its node runs on no other, and the turns of that node go on', async (context) => {
    const { model, server, spawn, runs } = await clusterWithTool(
      context,
      'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)',
    )
    const first = await spawn()
    const held = server.hold('beside')
    const neighbour = await first.api.send(plan(model, [['look', { order: 'beside' }]]))
    await held.next()
    server.script('beside', (request) => request.answer('found'))
    const asked = model.hold('poison')
    const poison = await first.api.send('poison')
    const call = await asked.next()
    const { api } = await spawn()
    model.script('poison', (again) =>
      model.callsWith('poison').length === 2
        ? again.callTools(['harm', { n: 2 }])
        : again.reply('I gave up.'),
    )
    call.callTools(['harm', { n: 1 }])

    await until(
      'the turn has ended or has run the tool again',
      async () => runs() > 1 || (await api.turn(poison)).endedAt,
    )
    expect(runs()).toBe(1)
    expect(await api.turn(poison)).toMatchObject({ reply: 'I gave up.', attempt: 2 })
    expect(await statusesOf(api, poison)).toEqual(['failed', 'failed'])
    expect(model.callsWith('poison').at(-1).results).toEqual([expect.stringContaining('stopped responding')])
    expect(await ended(api, neighbour)).toMatchObject({ reply: 'found', attempt: 2 })
  })

  test('that ends its process is repeated once, as after any crash, and then no more', async (context) => {
    const { model, spawn, runs } = await clusterWithTool(context, 'process.exit(1)')
    const { api } = await spawn('gateway')
    const turn = await api.send(plan(model, [['harm', { n: 1 }]]))
    await Promise.all(
      [spawn('runtime'), spawn('runtime'), spawn('runtime')].map((starting) => starting.catch(() => {})),
    )
    await until(
      'the turn has ended or has run the tool again',
      async () => runs() > 2 || (await api.turn(turn)).endedAt,
    )
    expect(runs()).toBe(2)
    expect((await api.turn(turn)).reply).toContain('stopped responding')
  })
})
