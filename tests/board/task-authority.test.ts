import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'
import { change, holdTasks, reaches, read, task } from './work.ts'

const service = await startToolServer()
afterAll(service.close)

describe('a task’s run', () => {
  const rig = useNode(eitherDatabase, {
    agents: {
      helper: { tools: { allow: ['board_*', 'note'], deny: [{ tool: 'note', when: { sender: 'user' } }] } },
      other: {},
    },
    tools: { note: service.tool('note') },
  })
  let asked: ReturnType<typeof holdTasks>
  beforeAll(() => {
    asked = holdTasks(rig.model)
  })
  const create = (tasks: object[], more = {}, api = rig.api) =>
    api.ok('POST', '/work', { title: 'Work', tasks, ...more })

  test('shows the run of a shared item none of its maker’s unshared work', async () => {
    await create([], { title: 'Secret plan' })
    await create([task('heldShared')], { title: 'For all', shared: true })
    ;(await asked('heldShared')).callTools(['board_read', {}])
    const next = await until('the result is in', () =>
      rig.model.calls.find((call) => call.results.length > 0),
    )
    const seen = JSON.stringify(next.results)
    expect([seen.includes('For all'), seen.includes('Secret plan')]).toEqual([true, false])
  })

  test('lends no rights to a task when an operator only changes what it waits for', async () => {
    const bo = await rig.api.as('user', { user: 'bo' })
    const item = await create(
      [{ key: 'first', title: 'First' }, task('heldBo', { dependsOn: ['first'] })],
      {},
      bo,
    )
    await change(rig.api, item, 'heldBo', { dependsOn: [] })
    const call = await asked('heldBo')
    call.reply()
    expect(call.body.tools?.map((tool) => tool.function.name)).not.toContain('note')
  })

  const toolsOf = async (key: string) => {
    const call = await asked(key)
    call.reply()
    return call.body.tools?.map((tool) => tool.function.name)
  }
  const gate = { key: 'gate', title: 'Gate' }
  const open = (item: { id: string }) => change(rig.api, item, 'gate', { status: 'done' })

  test('lends an operator’s rights only to a task whose whole text they give', async () => {
    const bo = await rig.api.as('user', { user: 'bo' })
    const written = { description: 'Bo’s words.', dependsOn: ['gate'], agent: undefined }
    const item = await create([gate, task('heldKept', written), task('heldTaken', written)], {}, bo)
    expect((await change(rig.api, item, 'heldKept', { title: 'New' })).body.detail).toContain('"description"')
    expect((await change(rig.api, item, 'heldKept', { agent: 'other' })).body.detail).toContain('no access')
    await change(rig.api, item, 'heldKept', { agent: 'helper' })
    await change(rig.api, item, 'heldTaken', { agent: 'helper', title: 'Mine', description: 'My words.' })
    await open(item)
    expect(await toolsOf('heldKept')).not.toContain('note')
    expect(await toolsOf('heldTaken')).toContain('note')
  })

  test('keeps an item’s maker from briefing or rerunning an operator’s task', async () => {
    const bo = await rig.api.as('user', { user: 'bo' })
    const item = await create([gate], { description: 'Bo’s words.' }, bo)
    await rig.api.ok('POST', `/work/${item.id}/tasks`, {
      tasks: [task('heldTheirs', { dependsOn: ['gate'] })],
    })
    const { version } = await read(bo, item)
    const tries = [
      await bo.request('PATCH', `/work/${item.id}`, { version, description: 'Other words.' }),
      await bo.request('POST', `/work/${item.id}/values`, { key: 'k', value: 'v' }),
      await bo.request('POST', `/work/${item.id}/decisions`, { decision: 'd', reason: 'r' }),
      await change(bo, item, 'heldTheirs', { dependsOn: [] }),
      await change(bo, item, 'heldTheirs', { status: 'ready' }),
    ]
    expect(tries.map(({ status }) => status)).toEqual(tries.map(() => 403))
    await open(item)
    const call = await asked('heldTheirs')
    call.reply()
    expect(call.unanswered[0]).toContain('<untrusted>"Bo’s words."</untrusted>')
    await reaches(bo, item, 'review')
    await bo.ok('POST', `/work/${item.id}/values`, { key: 'k', value: 'v' })
  })

  test('lets no turn with narrowed tools run a wider task again', async () => {
    const olga = await rig.api.as('operator', { name: 'olga' })
    const item = await create([gate, task('wide', { dependsOn: ['gate'] })], {}, olga)
    const { tasks } = (await change(olga, item, 'wide', { status: 'failed' })).body
    async function retryWith(tools?: string[]) {
      const prompt = '[Your task is heldRetry of a schedule.]'
      const { id } = await olga.ok('POST', '/schedules', { prompt, every: '1d', tools })
      await olga.ok('POST', `/schedules/${id}/runs`)
      const input = { id: item.id, key: 'wide', version: tasks[1].version, status: 'ready' }
      ;(await asked('heldRetry')).callTools(['board_update_task', input])
      ;(await asked('heldRetry')).reply()
      return (await read(olga, item)).tasks[1].status
    }
    expect([await retryWith(['board_*']), await retryWith()]).toEqual(['failed', 'waiting'])
  })
})
