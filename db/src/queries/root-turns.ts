/** The number of turns that each root has started today. A root is named by its first turn. */
import { sql } from 'kysely'
import type { Ref, Sql } from '../tables.ts'
import { today } from './calls.ts'

/** `reached` is given once a day, to the first caller that is refused. Later ones get `reachedEarlier`. */
export type RootCount = 'counted' | 'reached' | 'reachedEarlier'

/** Counts one more turn, unless the root has had `limit` today. The root's row stays locked until the commit. */
export async function countTurnOfRoot(tx: Sql, { id, workspaceId }: Ref, limit: number): Promise<RootCount> {
  const ofRoot = sql`day = ${today} and root_id = ${id} and workspace_id = ${workspaceId}`
  await sql`
    insert into turnkeep.root_turns (day, root_id, workspace_id, turns)
    select ${today}, ${id}, ${workspaceId}, count(*) from turnkeep.turns
    where id = ${id} and (created_at at time zone 'utc')::date = ${today}
    on conflict do nothing`.execute(tx)
  const counted = await sql`
    update turnkeep.root_turns set turns = turns + 1 where ${ofRoot} and turns < ${limit}`.execute(tx)
  if (counted.numAffectedRows) return 'counted'
  const told = await sql`update turnkeep.root_turns set told = true where ${ofRoot} and not told`.execute(tx)
  return told.numAffectedRows ? 'reached' : 'reachedEarlier'
}
