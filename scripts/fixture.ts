// Makes tests/backup/first-format.backup. Once that format is released, the file is never made again.
import { createWriteStream, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { Config } from '@turnkeep/contracts'
import { openDatabase } from '@turnkeep/db'
import { startNode } from '@turnkeep/gateway'
import { pino } from 'pino'
import { asQueryable } from '../db/src/catalogue.ts'
import { FIRST_FORMAT, firstConfig } from '../tests/backup/first-format.ts'
import { apiAt, SERVER_TOKEN } from '../tests/rig/api.ts'
import { startModelServer } from '../tests/rig/model-server.ts'
import { approvalOf } from '../tests/rig/plans.ts'
import { startToolServer } from '../tests/rig/tool-server.ts'

const [model, tools] = [await startModelServer(), await startToolServer()]
const location = { dataDir: mkdtempSync(join(tmpdir(), 'turnkeep-fixture-')) }
const node = await startNode({
  config: Config.parse(firstConfig(model, tools)),
  database: location,
  role: 'all',
  host: '127.0.0.1',
  port: 0,
  token: SERVER_TOKEN,
  version: '0.0.0',
  logger: pino({ level: 'warn' }),
})
const api = apiAt(node.url)
const ada = { user: 'ada', thread: 'orders' }
await api.ask('Hello.', ada)
await approvalOf(api, await api.send('Refund order 42.', ada))
await api.send('And when does it come?', { ...ada, id: 'third' })
await api.ok('POST', '/schedules', {
  agent: 'helper',
  prompt: 'Tidy up.',
  cron: '0 3 * * *',
  timezone: 'UTC',
})
await api.ok('POST', '/agents/helper/memories', { text: 'The warehouse is in Leeds.' })
await api.ok('POST', '/work', { title: 'Count the stock', tasks: [{ key: 'count', title: 'Count' }] })
await Promise.all([node.stop(), model.close(), tools.close()])

const database = await openDatabase(location, console.error)
// The approval must still be pending, and the schedule not yet due, whenever the file is opened.
await asQueryable(database.sql).query(`
  update actions set deadline_at = '2999-01-01Z' where deadline_at is not null;
  update approvals set expires_at = '2999-01-01Z';
  update schedules set next_at = '2999-01-01 03:00Z'`)
await pipeline(database.backup(), createWriteStream(FIRST_FORMAT))
await database.close()
rmSync(location.dataDir, { recursive: true })
