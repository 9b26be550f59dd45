import { sql } from 'kysely'
import type { Sql } from '../tables.ts'

/** For what has no row of its own to lock. It is held until the transaction ends. */
export async function lockName(tx: Sql, name: string): Promise<void> {
  await sql`select pg_advisory_xact_lock(hashtextextended(${name}, 0))`.execute(tx)
}
