/** If this fails, a change has left stored data behind. It needs a new migration, and no new fixture. */
import { expect, onTestFinished, test } from 'vitest'
import { alwaysOnBothDatabases, newDatabase } from '../rig/databases.ts'
import { startInProcess } from '../rig/in-process.ts'
import { startModelServer } from '../rig/model-server.ts'
import { decide, ended } from '../rig/plans.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'
import { restore } from './backups.ts'
import { FIRST_FORMAT, firstConfig } from './first-format.ts'

alwaysOnBothDatabases('a database of the first format', (kind) => {
  test('opens, and all that was under way in it goes on', async () => {
    const [model, tools, database] = [
      await startModelServer(),
      await startToolServer(),
      await newDatabase(kind),
    ]
    await restore(FIRST_FORMAT, database, false)
    const { api, stop, logs } = await startInProcess(database, firstConfig(model, tools))
    for (const end of [model.close, tools.close, stop]) onTestFinished(end)
    const only = async (path: string) => {
      const { items } = await api.ok('GET', path)
      expect(items).toHaveLength(1)
      return items[0]
    }

    const queued = await api.send('And when does it come?', { user: 'ada', thread: 'orders', id: 'third' })
    expect([queued.duplicate, (await api.turn(queued)).status]).toEqual([true, 'queued'])
    await decide(api, await only('/approvals?status=pending'), 'approve')
    await ended(api, queued)
    expect(await api.replies(queued)).toEqual(['re: Hello.', 'Refund: done', 're: And when does it come?'])
    expect(tools.requestsFor('42')).toHaveLength(1)
    expect(model.calls.at(-1).body.messages[1].content).toContain('Hello.')

    expect((await only('/agents/helper/memories?q=warehouses')).text).toBe('The warehouse is in Leeds.')
    await api.ok('POST', '/agents/helper/memories', { text: 'The office is in York.' })

    const schedule = await only('/schedules')
    expect(schedule.status).toBe('active')
    await api.ok('POST', `/schedules/${schedule.id}/runs`)
    await until('the schedule has run', () => model.callsWith('Tidy up.').length === 1)

    const { id } = await only('/work')
    const [{ version }] = (await api.ok('GET', `/work/${id}`)).tasks
    await api.ok('PATCH', `/work/${id}/tasks/count`, { version, agent: 'helper' })
    await until(
      'its task is done',
      async () => (await api.ok('GET', `/work/${id}`)).tasks[0].status === 'done',
    )
    expect(logs.filter((line) => JSON.parse(line).level >= 40)).toEqual([])
  })
})
