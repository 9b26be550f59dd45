/** What is known of the groups of a surface's people, for nodes that cannot ask the platform. */
import type { Identity } from '@turnkeep/contracts'
import { sql } from 'kysely'
import { compiled } from '../sql.ts'
import type { Sql } from '../tables.ts'

export async function setGroupAbsences(
  db: Sql,
  workspaceId: string,
  { issuer, user: subject }: Identity,
  notInGroups: string[],
): Promise<void> {
  await db
    .updateTable('identities')
    .set({ notInGroups })
    .where((where) => where.and({ workspaceId, issuer, subject }))
    .where(sql<boolean>`not_in_groups is distinct from ${notInGroups}::text[]`)
    .execute()
}

const selectAbsences = compiled((db, identity: { workspaceId: string; issuer: string; subject: string }) =>
  db
    .selectFrom('identities')
    .select('notInGroups')
    .where((where) => where.and(identity)),
)

export async function readGroupAbsences(
  db: Sql,
  workspaceId: string,
  { issuer, user }: Identity,
): Promise<string[]> {
  return (await selectAbsences(db, { workspaceId, issuer, subject: user }))[0]?.notInGroups ?? []
}

/** The issuer's users who were in a group when they asked for work that has not ended. */
export async function groupMembersWithWork(db: Sql, workspaceId: string, issuer: string): Promise<string[]> {
  const here = sql`workspace_id = ${workspaceId}`
  const { rows } = await sql<{ user: string }>`
    select distinct principal->>'user' as "user" from (
      select principal from turnkeep.schedules where ${here} and status <> 'ended'
      union all select principal from turnkeep.turns where ${here} and ended_at is null
      union all select maker->'principal' from turnkeep.signals where ${here} and state = 'pending'
      union all select maker->'principal' from turnkeep.work_tasks where item_id in (
        select id from turnkeep.work_items where ${here} and closed_at is null)
      union all select data #> '{payload,envelope,sender}' from turnkeep_queue.job
        where name = 'errands' and data->>'workspaceId' = ${workspaceId}
    ) as work
    where principal->>'issuer' = ${issuer} and principal->'groups' is not null`.execute(db)
  return rows.map(({ user }) => user)
}
