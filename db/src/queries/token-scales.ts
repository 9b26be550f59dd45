/** What each model's reports have shown about how it counts tokens and how many it holds, so that every node knows. */
import { BYTES_PER_TOKEN, type TokenScale } from '@turnkeep/contracts'
import { sql } from 'kysely'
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

/** With `forMs`, the window is forgotten after that long. */
export async function storeWindow(
  tx: Writer,
  { workspaceId, model }: { workspaceId: string; model: string },
  windowTokens: number,
  forMs: number | undefined,
): Promise<void> {
  const window = {
    windowTokens,
    windowUntil: sql<Date>`now() + ${forMs ?? null}::float8 * interval '1 millisecond'`,
  }
  await write(tx, (db) =>
    db
      .insertInto('tokenScales')
      .values({ workspaceId, model, low: 1, high: BYTES_PER_TOKEN, ...window })
      .onConflict((conflict) => conflict.columns(['workspaceId', 'model']).doUpdateSet(window)),
  )
}
