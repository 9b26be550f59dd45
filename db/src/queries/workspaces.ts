import type { Sql } from '../tables.ts'

export async function ensureWorkspaces(db: Sql, ids: readonly string[]): Promise<void> {
  await db
    .insertInto('workspaces')
    .values(ids.toSorted().map((id) => ({ id })))
    .onConflict((conflict) => conflict.doNothing())
    .execute()
}
