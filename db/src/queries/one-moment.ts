import { sql } from 'kysely'
import type { SqlTransaction } from '../transaction.ts'

/** Makes all of a transaction's reads see the same moment. It must be the first that the transaction does. */
export async function readAtOneMoment({ later }: SqlTransaction): Promise<void> {
  await sql`set transaction isolation level repeatable read`.execute(later)
}
