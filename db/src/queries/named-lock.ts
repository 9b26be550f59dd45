import { sql } from 'kysely'
import type { Writer } from '../sql.ts'
import { write } from '../sql.ts'

/** An advisory lock, for something that has no row to lock. It lasts until the transaction ends. */
export async function lockName(tx: Writer, name: string): Promise<void> {
  await write(tx, () => sql`select pg_advisory_xact_lock(hashtextextended(${name}, 0))`)
}
