/**
 * `npm run fixture -- N` stores what the built product writes, with work under way, as the fixtures of format N.
 * Run it once, on the commit that is released. It refuses to replace a format's fixtures.
 */
import { execFileSync } from 'node:child_process'
import { createReadStream, createWriteStream, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { brotliCompressSync, constants } from 'node:zlib'
import { openDatabase, restoreDatabase } from '@turnkeep/db'
import { startChaosNode } from '../chaos/nodes.ts'
import { apiAt } from '../rig/api.ts'
import { startModelServer } from '../rig/model-server.ts'
import { approvalOf } from '../rig/plans.ts'
import { createDatabase, postgresClient, runSql, startPostgres } from '../rig/postgres.ts'
import { startTestSurface } from '../rig/test-surface.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'
import { configOfStoredWork, fixturePath, JOB_KINDS, QUEUED_JOB_KINDS } from './stored-work.ts'

const format = Number(process.argv[2])
if (!Number.isInteger(format)) throw new Error('Give the number of the format, as in: npm run fixture -- 2')
mkdirSync(dirname(fixturePath(format, 'dump.sql')))

const postgres = await startPostgres()
const url = await createDatabase(postgres.adminUrl)
const folder = mkdtempSync(join(tmpdir(), 'turnkeep-fixture-'))
const [model, tools, surface] = [await startModelServer(), await startToolServer(), await startTestSurface()]
writeFileSync(join(folder, 'turnkeep.yaml'), JSON.stringify(configOfStoredWork(model, tools, surface)))
const node = await startChaosNode('node', 'all', {
  bin: resolve('dist/turnkeep.js'),
  folder,
  databaseUrl: url,
  onSurprise: console.error,
})
const api = apiAt(node.url)

const queuedKinds = async () => (await runSql(url, QUEUED_JOB_KINDS)).map(({ kind }) => kind)
const untilQueued = (kind: string) =>
  until(`a ${kind} job is queued`, async () => (await queuedKinds()).includes(kind))

/** From now on, jobs that meet the condition stay in the queue. */
const keepJobsQueued = (condition: string) =>
  runSql(
    url,
    `create or replace function public.postpone() returns trigger language plpgsql as $$
     begin if ${condition} then new.start_after = new.start_after + interval '1 day'; end if; return new; end $$;
     create or replace trigger postpone before insert on turnkeep_queue.job
     for each row execute function public.postpone()`,
  )

/** A model call whose last message holds these words gets no answer until the maker gives one. */
function holdPromptWith(words: string) {
  const find = () => model.calls.find((call) => call.unanswered.join().includes(words))
  heldWords.push(words)
  return () => until(`the model is asked to "${words}"`, find)
}
const heldWords: string[] = []
model.otherwise((call) => {
  const prompt = call.unanswered.join()
  if (prompt.includes('Fail at first')) call.refuse(400)
  else if (!heldWords.some((words) => prompt.includes(words))) call.reply()
})

async function leaveSuspect() {
  const crashing = model.hold('Crash twice.')
  await keepJobsQueued(`new.name = 'suspects'`)
  await api.send('Crash twice.', { thread: 'suspect' })
  for (let crashes = 0; crashes < 2; crashes++) {
    await crashing.next()
    await node.end('SIGKILL')
    await node.start()
  }
  await untilQueued('suspects')
}

/** Gives the secrets of the tokens that the work was begun with. */
async function leaveWaitingWork() {
  const shop = await api.ok('POST', '/tokens', { name: 'shop', role: 'app' })
  const app = apiAt(node.url, shop.token)
  const own = await app.ok('POST', '/tokens', { name: 'ada', role: 'user', user: 'ada' })
  const ada = apiAt(node.url, own.token)
  await ada.ask('Hello.', { thread: 'orders' })
  await approvalOf(api, await ada.send('Refund order 42.', { thread: 'orders' }))
  await ada.send('And when does it come?', { thread: 'orders', id: 'third' })
  await ada.ask('Remind me.', { thread: 'reminder' })
  await surface.textsAt('approvers')
  await api.ok('POST', '/agents/helper/memories', { text: 'The warehouse is in Leeds.' })

  const runningChild = holdPromptWith('Run until the node dies.')
  await app.send('Ask a child that is still running.', { thread: 'running child' })
  await runningChild()

  const runningTask = holdPromptWith('Count the stock')
  const tasks = [
    { key: 'count', title: 'Count the stock', agent: 'helper' },
    { key: 'report', title: 'Report', agent: 'helper', dependsOn: ['count'] },
  ]
  await api.ok('POST', '/work', { title: 'Stocktaking', tasks })
  await runningTask()

  const failing = { key: 'flaky', title: 'Fail at first', agent: 'helper', retries: 1 }
  await api.ok('POST', '/work', { title: 'Second try', tasks: [failing] })
  await api.ok('POST', '/workflows/payout/start', {})
  await surface.textsAt('approvers', 2)

  surface.script('news', (request) => request.fail(429, 'Later.', 3600))
  const deliver = { surface: 'team', address: 'news' }
  const daily = { name: 'daily', prompt: 'Tell the news.', cron: '0 3 * * *', timezone: 'UTC', deliver }
  await api.ok('POST', `/schedules/${(await api.ok('POST', '/schedules', daily)).id}/runs`)
  await until('the delivery has to wait', async () =>
    (await api.ok('GET', '/deliveries?status=pending')).items.some(({ error }) => error),
  )
  await untilQueued('task.retry')
  return { shop: shop.token, ada: own.token }
}

/** The jobs that a node otherwise runs at once. */
async function leaveImmediateJobs() {
  const held = ['Finish last.', 'Sweep the floor', 'Tidy up.'].map(holdPromptWith)
  await api.send('Ask a child that has finished.', { thread: 'finished child' })
  const sweep = { key: 'sweep', title: 'Sweep the floor', agent: 'helper' }
  await api.ok('POST', '/work', { title: 'Cleaning', tasks: [sweep] })
  const tidy = { name: 'tidy', prompt: 'Tidy up.', every: '1d', overlap: 'queue', tools: ['lookup'] }
  const { id: tidyId } = await api.ok('POST', '/schedules', tidy)
  for (let runs = 0; runs < 2; runs++) await api.ok('POST', `/schedules/${tidyId}/runs`)
  const payouts = await api.ok('POST', '/schedules', { name: 'payouts', workflow: 'payout', every: '1d' })
  const { itemId } = await api.ok('POST', `/schedules/${payouts.id}/runs`)
  await surface.textsAt('approvers', 3)
  const { conversationId } = await api.ask('Watch the payout.', { thread: 'signals' })
  await api.ok('POST', `/conversations/${conversationId}/signals`, { when: '1h', note: 'An hour is over.' })
  await api.ok('POST', `/conversations/${conversationId}/signals`, { itemId, note: 'The payout changed.' })
  const calls = await Promise.all(held.map((asked) => asked()))

  await keepJobsQueued(`new.name <> 'turns'`)
  for (const call of calls) call.reply()
  const { version } = await api.ok('GET', `/work/${itemId}`)
  await api.ok('POST', `/work/${itemId}/close`, { version, cancel: true })
  await api.send('Ask a child to refund.', { thread: 'child approval' })
  await untilQueued('child.approval')
  await keepJobsQueued('true')
  await api.send('Wait in the queue.', { thread: 'queued' })
  for (const kind of JOB_KINDS) await untilQueued(kind)
}

/** Whenever the fixtures are opened, no deadline has passed and every other job is due. */
const MAKE_TIMELESS = `
  drop function public.postpone cascade;
  set search_path = turnkeep;
  update turnkeep_queue.job set keep_until = '2999-01-01Z',
    start_after = case when data#>>'{payload,reason}' = 'timeout' then '2999-01-01Z' else created_on end;
  update actions set deadline_at = '2999-01-01Z' where deadline_at is not null;
  update approvals set expires_at = '2999-01-01Z' where status = 'pending';
  update schedules set next_at = '2999-01-01 03:00Z';
  update tokens set expires_at = '2999-01-01Z' where expires_at is not null;
  update deliveries set due_at = created_at, queued_at = '2999-01-01Z' where status = 'pending'`

async function storeFixtures() {
  const dump = execFileSync(postgresClient('pg_dump'), ['--no-owner', url], { encoding: 'utf8' })
  // Only the latest patch releases of psql know these two commands.
  writeFileSync(fixturePath(format, 'dump.sql'), dump.replace(/^\\(un)?restrict .*\n/gm, ''))

  const backup = fixturePath(format, 'turnkeep.backup')
  const database = await openDatabase({ url }, console.error)
  await pipeline(database.backup(), createWriteStream(backup))
  await database.close()

  const dataDir = join(folder, 'embedded')
  await restoreDatabase({ dataDir }, { open: () => createReadStream(backup), isHeld: false })
  const tar = execFileSync('tar', ['-cf', '-', '-C', dataDir, '.'], { maxBuffer: 2 ** 30 })
  const params = { [constants.BROTLI_PARAM_QUALITY]: 9, [constants.BROTLI_PARAM_LGWIN]: 24 }
  writeFileSync(fixturePath(format, 'embedded.tar.br'), brotliCompressSync(tar, { params }))
}

try {
  await node.start()
  await leaveSuspect()
  const tokens = await leaveWaitingWork()
  await leaveImmediateJobs()
  await node.end('SIGKILL')
  await runSql(url, MAKE_TIMELESS)
  await storeFixtures()
  writeFileSync(fixturePath(format, 'tokens.json'), `${JSON.stringify(tokens, null, 2)}\n`)
} finally {
  await Promise.all([node.close(), model.close(), tools.close(), surface.close()])
  await postgres.remove()
  rmSync(folder, { recursive: true })
}
