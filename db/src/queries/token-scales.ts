/** What each model's reports have shown about how it counts tokens, so that every node estimates with it. */
import type { TokenScale } from '@turnkeep/contracts'
import type { Writer } from '../sql.ts'
import { write } from '../sql.ts'
import type { Sql } from '../tables.ts'

/** By `provider/model`. A model that has reported nothing is missing. */
export type TokenScales = Record<string, TokenScale>

export function findTokenScale(db: Sql, workspaceId: string, model: string): Promise<TokenScale | undefined> {
  return db
    .selectFrom('tokenScales')
    .select(['low', 'high'])
    .where((where) => where.and({ workspaceId, model }))
    .executeTakeFirst()
}

export async function storeTokenScale(
  tx: Writer,
  workspaceId: string,
  model: string,
  scale: TokenScale,
): Promise<void> {
  await write(tx, (db) =>
    db
      .insertInto('tokenScales')
      .values({ workspaceId, model, ...scale })
      .onConflict((conflict) => conflict.columns(['workspaceId', 'model']).doUpdateSet(scale)),
  )
}
