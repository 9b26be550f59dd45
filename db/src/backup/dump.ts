/** Writes a backup: every saved table as of one moment, read through cursors. */
import { randomUUID } from 'node:crypto'
import type { Readable } from 'node:stream'
import type { Table } from '../catalogue.ts'
import { type Engine, openExclusive, type Queryable } from '../engine.ts'
import { schemaVersion } from '../migrate.ts'
import { type BackupHeader, encode, FORMAT } from './format.ts'
import { PORTABLE_TEXT, savedTables } from './tables.ts'

const BATCH_LIMITS = { characters: 1_000_000, rows: 500, files: 8 }

type Cursor = Table & { cursor: string }

async function buildHeader(db: Queryable, tables: Table[]): Promise<BackupHeader> {
  const { rows: counts } = await db.query(
    tables.map(({ name }) => `select count(*)::text as rows from ${name}`).join(';'),
  )
  const { rows: sequences } = await db.query(
    `select format('%I.%I', schemaname, sequencename) as name, last_value::text as value
     from pg_sequences where schemaname = 'turnkeep' and last_value is not null`,
  )
  return {
    ...FORMAT,
    schema: await schemaVersion(db),
    takenAt: new Date().toISOString(),
    tables: tables.map(({ name, columns }, index) => ({
      name,
      columns: columns.map((column) => column.name),
      rows: Number(counts[index]?.rows),
    })),
    sequences: Object.fromEntries(sequences.map(({ name, value }) => [name, value])),
  }
}

/** Fetches one row first, and then larger batches for as long as the rows are small. */
async function* linesOf(db: Queryable, { cursor, columns }: Cursor): AsyncGenerator<string> {
  const maxRows = columns.some(({ type }) => type === 'bytea') ? BATCH_LIMITS.files : BATCH_LIMITS.rows
  for (let count = 1; ; ) {
    const { rows } = await db.query(`fetch ${count} from ${cursor}`)
    if (rows.length === 0) return
    const text = rows.map(({ line }) => `${line}\n`).join('')
    yield text
    count = Math.min(count * 4, maxRows, Math.ceil((rows.length * BATCH_LIMITS.characters) / text.length))
  }
}

/** Begins a transaction with a cursor on each table. With `withHold`, the cursors outlive the commit. */
async function declareCursors(
  db: Queryable,
  withHold: boolean,
): Promise<{ header: BackupHeader; cursors: Cursor[] }> {
  await db.query(`begin isolation level repeatable read read only; ${PORTABLE_TEXT}`)
  const tables = await savedTables(db)
  const header = await buildHeader(db, tables)
  const cursors = tables.map((table) => ({ ...table, cursor: `"${randomUUID()}"` }))
  for (const { cursor, name, columns } of cursors) {
    const values = columns.map((column) => `${column.name}::text`).join(', ')
    await db.query(
      `declare ${cursor} no scroll cursor ${withHold ? 'with hold' : ''} for
       select to_json(array[${values}])::text as line from ${name}`,
    )
  }
  return { header, cursors }
}

async function* fromServer(engine: Engine): AsyncGenerator<string> {
  const session = await openExclusive(engine)
  try {
    const { header, cursors } = await declareCursors(session, false)
    yield `${JSON.stringify(header)}\n`
    for (const cursor of cursors) yield* linesOf(session, cursor)
  } finally {
    await session.close()
  }
}

/** The only connection is taken just until the commit has copied the rows, so a slow reader blocks nobody. */
async function* fromEmbedded(engine: Engine): AsyncGenerator<string> {
  const exclusive = await openExclusive(engine)
  const { header, cursors } = await declareCursors(exclusive, true)
    .then((declared) => exclusive.query('commit').then(() => declared))
    .finally(exclusive.close)
  const session = await engine.openSession({ deadlineMs: 0 })
  try {
    yield `${JSON.stringify(header)}\n`
    for (const cursor of cursors) yield* linesOf(session, cursor)
  } finally {
    await session.query(cursors.map(({ cursor }) => `close ${cursor}`).join(';'))
  }
}

/** Streams the whole database as of one moment. Destroying the stream releases the snapshot. */
export function dump(engine: Engine): Readable {
  return encode(engine.shared ? fromServer(engine) : fromEmbedded(engine))
}
