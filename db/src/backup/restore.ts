/** The tables are made, filled and migrated in one transaction, so a restore that fails leaves the database empty. */
import { SetupError } from '@turnkeep/contracts'
import { readForeignKeys, readTables, type Table } from '../catalogue.ts'
import { type DatabaseLocation, describeLocation, openEngine } from '../database.ts'
import { openExclusive, type Queryable } from '../engine.ts'
import { lockSchema, migrateTo, SCHEMA_VERSION, schemaVersion } from '../migrate.ts'
import { explainSetupFailure } from '../postgres/setup-errors.ts'
import { SEALED_COLUMNS } from '../queries/sealed-values.ts'
import { createQueue } from '../queue.ts'
import { type BackupHeader, type Bytes, type Progress, readBackup, type SavedTable } from './format.ts'
import { PORTABLE_TEXT, savedTables } from './tables.ts'

export interface RestoreOptions {
  /** Gives the backup from its start. It is read twice. */
  open(): Bytes
  isHeld: boolean
  /** Called once the backup is known to be intact, before anything is changed. It gets each encrypted value's key id. */
  onKeysUsed?(keyIds: string[]): void
  onProgress?(step: 'checking' | 'restoring', progress: Progress): void
}

function refuseNewer({ schema }: BackupHeader): void {
  if (schema <= SCHEMA_VERSION) return
  throw new SetupError(
    `The backup has schema version ${schema}, which is newer than this Turnkeep's ${SCHEMA_VERSION}: upgrade Turnkeep.`,
  )
}

async function refuseNonEmpty(db: Queryable, description: string): Promise<void> {
  for (const { name } of await readTables(db)) {
    if (name === 'turnkeep.migrations') continue
    if ((await db.query(`select from ${name} limit 1`)).rows.length === 0) continue
    throw new SetupError(
      `The database at ${description} is not empty: restore into a new one, on which no server has started.`,
    )
  }
}

/** Builds the insert for one table. A name from the backup reaches the SQL only if the catalogue has it too. */
function insertInto(tables: Table[], { name, columns }: SavedTable): string {
  const known = tables.find((table) => table.name === name)?.columns
  const values = columns.map((column, index) => {
    const type = known?.find((each) => each.name === column)?.type
    if (type === undefined)
      throw new SetupError(`The backup has ${name}.${column}, which its schema version does not have here.`)
    return `(line->>${index})::${type}`
  })
  return `insert into ${name} (${columns.join(', ')}) overriding system value
    select ${values.join(', ')} from jsonb_array_elements($1::text::jsonb) as line`
}

async function insertRows(db: Queryable, header: BackupHeader, options: RestoreOptions): Promise<void> {
  const [tables, keys] = [await savedTables(db), await readForeignKeys(db)]
  // Rows come in no order, so the references between them are checked at the end.
  for (const { table, name } of keys) await db.query(`alter table ${table} drop constraint ${name}`)
  // A migration may have put rows in, and the backup has those too.
  await db.query(`truncate ${tables.map(({ name }) => name).join(', ')}`)
  const secondRead = await readBackup(options.open(), {
    onRows: async (table, rows) => void (await db.query(insertInto(tables, table), [`[${rows.join(',')}]`])),
    onProgress: (progress) => options.onProgress?.('restoring', progress),
  })
  if (secondRead.takenAt !== header.takenAt)
    throw new SetupError('The backup was replaced while it was read.')
  for (const { table, name, definition } of keys)
    await db.query(`alter table ${table} add constraint ${name} ${definition}`)
  for (const [name, value] of Object.entries(header.sequences))
    await db.query('select setval($1::text::regclass, $2::text::bigint)', [name, value])
}

/**
 * The original server may have gone on after the backup, so its pending deliveries may have been posted: they are
 * marked as in doubt. Running turns need nothing here, because their nodes are gone and recovery takes them over.
 */
async function markAsRestored(db: Queryable, { takenAt }: BackupHeader, isHeld: boolean): Promise<void> {
  await db.query(`update deliveries set in_doubt = true where status = 'pending'; delete from hold`)
  if (isHeld) await db.query('insert into hold (backup_at) values ($1::text::timestamptz)', [takenAt])
}

/** Rejects with a `SetupError` for whatever the person who runs it can mend. */
export async function restoreDatabase(
  location: DatabaseLocation,
  options: RestoreOptions,
): Promise<BackupHeader> {
  const description = describeLocation(location)
  // They are parsed only once they are known to be intact.
  const rowsWithSealed: [row: string, place: number][] = []
  const header = await readBackup(options.open(), {
    onHeader: refuseNewer,
    async onRows({ name, columns }, rows) {
      const place = columns.indexOf(SEALED_COLUMNS[name] ?? '')
      if (place >= 0) for (const row of rows) rowsWithSealed.push([row, place])
    },
    onProgress: (progress) => options.onProgress?.('checking', progress),
  })
  options.onKeysUsed?.(rowsWithSealed.flatMap(([row, place]) => JSON.parse(row)[place]?.split('.')[0] ?? []))

  // Errors of background maintenance do not matter for a database that is about to be closed.
  const ignore = (): void => {}
  const engine = await openEngine(location, ignore)
  const queue = createQueue(engine, ignore)
  try {
    const lock = await lockSchema(engine)
    try {
      await refuseNonEmpty(lock, description)
      await queue.start()
      if (engine.shared) await lock.query('set idle_session_timeout = 0')
      const db = await openExclusive(engine)
      try {
        await db.query(`begin; ${PORTABLE_TEXT}; set local search_path = turnkeep`)
        if ((await schemaVersion(db)) > header.schema)
          await db.query(`drop table ${(await readTables(db)).map(({ name }) => name).join(', ')} cascade`)
        await migrateTo(db, header.schema)
        await insertRows(db, header, options)
        await migrateTo(db, SCHEMA_VERSION)
        await markAsRestored(db, header, options.isHeld)
        await db.query(`analyze ${(await readTables(db)).map(({ name }) => name).join(', ')}; commit`)
      } finally {
        await db.close()
      }
    } finally {
      await lock.close()
    }
  } catch (error) {
    const explained = engine.shared ? explainSetupFailure(error, description) : error
    if (explained instanceof SetupError || !(error instanceof Error && 'code' in error)) throw explained
    throw new SetupError(`Nothing was restored into ${description} (${error.message}).`)
  } finally {
    await queue.stop()
    await engine.close()
  }
  return header
}
