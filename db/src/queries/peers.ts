import { sql } from 'kysely'
import type { Sql } from '../tables.ts'

/** Stores this node's value of `fact`, and returns the values of the other nodes that are not known to be dead. */
export async function compareWithPeers(
  db: Sql,
  nodeId: string,
  fact: string,
  value: string,
): Promise<string[]> {
  const mine = { [fact]: value }
  const { rows } = await sql<{ value: string }>`
    with declared as (
      update turnkeep.nodes set facts = facts || ${mine}::jsonb where id = ${nodeId} and not facts @> ${mine}::jsonb)
    select facts->>${fact}::text as value from turnkeep.nodes
    where id <> ${nodeId} and unlocked_at is null and facts->>${fact}::text is not null`.execute(db)
  return rows.map((row) => row.value)
}
