/** If one of these fails, a change has left stored data behind. It needs a new migration, and never a new fixture. */
import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { brotliDecompressSync } from 'node:zlib'
import type { DatabaseLocation } from '@turnkeep/db'
import { describe, expect, onTestFinished, test } from 'vitest'
import { restore } from '../backup/backups.ts'
import { apiAt } from '../rig/api.ts'
import { hasPostgres, newPostgres, scratchFolder } from '../rig/databases.ts'
import { startInProcess } from '../rig/in-process.ts'
import { startModelServer } from '../rig/model-server.ts'
import { decide, ended } from '../rig/plans.ts'
import { postgresClient } from '../rig/postgres.ts'
import { withSql } from '../rig/stored.ts'
import { startTestSurface } from '../rig/test-surface.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'
import { configOfStoredWork, fixturePath, JOB_KINDS, QUEUED_JOB_KINDS } from './stored-work.ts'

async function expectWorkGoesOn(format: number, database: DatabaseLocation) {
  const kinds = await withSql(database, (run) => run(QUEUED_JOB_KINDS))
  expect(kinds.map(({ kind }) => kind).sort()).toEqual(JOB_KINDS.toSorted())

  const [model, tools, surface] = [
    await startModelServer(),
    await startToolServer(),
    await startTestSurface(),
  ]
  const { api, stop, logs } = await startInProcess(database, configOfStoredWork(model, tools, surface))
  for (const end of [model.close, tools.close, surface.close, stop]) onTestFinished(end)
  const ada = apiAt(api.url, JSON.parse(readFileSync(fixturePath(format, 'tokens.json'), 'utf8')).ada)
  const list = async (path: string) => (await api.ok('GET', path)).items
  const threadOf = async (thread: string) => ({
    conversationId: (await list(`/conversations?thread=${encodeURIComponent(thread)}`))[0].id,
  })
  async function repliesIn(thread: string, count = 1) {
    const conversation = await threadOf(thread)
    await until(`${thread} has its replies`, async () => (await api.replies(conversation)).length >= count)
    return api.replies(conversation)
  }
  const tasksOf = async (title: string) =>
    (await list(`/work?q=${title}`)).flatMap(({ tasks }) => tasks.map(({ status }) => status)).sort()
  const untilTasks = (title: string, statuses: string[]) =>
    until(`the tasks of ${title} are ${statuses}`, async () => `${await tasksOf(title)}` === `${statuses}`)
  async function untilRuns(name: string, statuses: string[]) {
    const [{ id }] = await list(`/schedules?name=${name}`)
    const runs = async () => (await list(`/schedules/${id}/runs`)).map(({ status }) => status)
    await until(`the runs of ${name} are ${statuses}`, async () => `${await runs()}` === `${statuses}`)
    return id
  }

  // Turns that were queued, running, or waiting for a child.
  expect(await repliesIn('queued')).toEqual(['re: Wait in the queue.'])
  expect(await repliesIn('suspect')).toEqual(['re: Crash twice.'])
  expect(await repliesIn('running child')).toEqual(['Result: re: Run until the node dies.'])
  expect(await repliesIn('finished child')).toEqual(['Result: re: Finish last.'])
  expect(model.callsWith('Finish last.')).toEqual([])

  // Later turns: a follow-up, a signal that had fired and one that had not.
  expect((await repliesIn('reminder', 2))[1]).toContain('Water the plants.')
  expect((await repliesIn('signals', 3)).join()).toMatch(/^(?=.*An hour is over)(?=.*The payout changed)/s)

  // The board and the schedules.
  await untilTasks('Stocktaking', ['done', 'done'])
  await untilTasks('Second', ['done'])
  await untilTasks('Cleaning', ['done'])
  await untilRuns('payouts', ['cancelled'])
  await untilRuns('tidy', ['completed', 'completed'])
  expect(model.callsWith('Tidy up.').map(({ body }) => body.tools.map((tool) => tool.function.name))).toEqual(
    [['lookup']],
  )

  // The delivery that had to wait, and a new run behind it.
  expect(await surface.textsAt('news')).toEqual(['re: Tell the news.'])
  await api.ok('POST', `/schedules/${await untilRuns('daily', ['completed'])}/runs`)
  expect(await surface.textsAt('news', 2)).toHaveLength(2)

  // Approvals: the child's is shown to its parent and gets a card, and the others get their reminders.
  const parent = await threadOf('child approval')
  await until('the parent shows the approval', async () =>
    (await api.events(parent)).some(({ type }) => type === 'approval.requested'),
  )
  for (const words of ['{"order":"43"}', 'Reminder: helper’s call of `refund`'])
    await until(`approvers read ${words}`, () => surface.posts.some(({ text }) => text.includes(words)))
  const queued = await ada.send('And when does it come?', { thread: 'orders', id: 'third' })
  expect([queued.duplicate, (await ada.turn(queued)).status]).toEqual([true, 'queued'])
  await until('the cancelled payout has no approval', async () => {
    return (await list('/approvals?status=pending')).length === 3
  })
  for (const approval of await list('/approvals?status=pending')) await decide(api, approval, 'approve')
  await ended(ada, queued)
  expect(await ada.replies(queued)).toEqual(['re: Hello.', 'Result: done', 're: And when does it come?'])
  expect(await repliesIn('child approval')).toEqual(['Result: Result: done'])
  await untilTasks('payout', ['cancelled', 'cancelled', 'done', 'done'])
  expect(['42', '43', '44'].map((order) => tools.requestsFor(order).length)).toEqual([1, 1, 1])

  // A stored token keeps its limits, and a stored memory is found.
  expect(
    (await ada.request('POST', '/messages', { text: 'Hi.', thread: 'new', agent: 'other' })).status,
  ).toBe(404)
  expect(await list('/agents/helper/memories?q=warehouses')).toMatchObject([
    { text: 'The warehouse is in Leeds.' },
  ])
  const warnings = logs.map((line) => JSON.parse(line)).filter(({ level }) => level >= 40)
  expect(warnings.filter(({ msg }) => !msg.startsWith('A node is dead'))).toEqual([])
}

describe.each([1])('the work that format %i left under way goes on', (format) => {
  test.skipIf(!hasPostgres)('from a backup, on PostgreSQL', async () => {
    const database = await newPostgres()
    await restore(fixturePath(format, 'turnkeep.backup'), database, false)
    await expectWorkGoesOn(format, database)
  })

  test('from a backup, on the embedded database', async () => {
    const database = { dataDir: scratchFolder() }
    await restore(fixturePath(format, 'turnkeep.backup'), database, false)
    await expectWorkGoesOn(format, database)
  })

  test.skipIf(!hasPostgres)('from a PostgreSQL dump', async () => {
    const database = await newPostgres()
    const flags = ['--quiet', '--set=ON_ERROR_STOP=1', `--file=${fixturePath(format, 'dump.sql')}`]
    execFileSync(postgresClient('psql'), [...flags, database.url])
    await expectWorkGoesOn(format, database)
  })

  test('from an embedded folder', async () => {
    const dataDir = scratchFolder()
    const input = brotliDecompressSync(readFileSync(fixturePath(format, 'embedded.tar.br')))
    execFileSync('tar', ['-xf', '-', '-C', dataDir], { input })
    await expectWorkGoesOn(format, { dataDir })
  })
})
