/** The configs that gateways have run, by hash. They show which config is the newest. */
import { sql } from 'kysely'
import { compiled } from '../sql.ts'
import type { Row, Sql } from '../tables.ts'

const MAX_CONFIGS_KEPT = 50

export type ConfigRow = Pick<Row<'configs'>, 'digest' | 'webhooks'> & { isApplied: boolean | null }

/** Records the config as the newest. */
export async function recordConfig(db: Sql, config: Pick<ConfigRow, 'digest' | 'webhooks'>): Promise<void> {
  await db
    .insertInto('configs')
    .values(config)
    .onConflict((conflict) => conflict.column('digest').doUpdateSet({ since: sql`now()` }))
    .execute()
  const oldest = db.selectFrom('configs').select('digest').orderBy('since', 'desc').offset(MAX_CONFIGS_KEPT)
  await db.deleteFrom('configs').where('digest', 'in', oldest).execute()
}

const selectConfigs = compiled((db) =>
  db
    .selectFrom('configs')
    .select(['digest', 'webhooks', sql<boolean | null>`applied_at = max(applied_at) over ()`.as('isApplied')])
    .orderBy('since', 'desc'),
)

/** Newest first. */
export function listConfigs(db: Sql): Promise<ConfigRow[]> {
  return selectConfigs(db, {})
}

/** Returns the hash of the config that was applied before this one. */
export async function markConfigApplied(db: Sql, hash: string): Promise<string | undefined> {
  const { rows } = await sql<{ digest: string }>`
    with marked as (update turnkeep.configs set applied_at = now() where digest = ${hash})
    select digest from turnkeep.configs where applied_at is not null order by applied_at desc limit 1`.execute(
    db,
  )
  return rows[0]?.digest
}
