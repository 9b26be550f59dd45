/**
 * A conversation is deleted in two steps. Under its lock it is marked as expired, and from then on nothing opens it.
 * Then any node deletes its rows, a batch at a time.
 */
import { type RawBuilder, sql } from 'kysely'
import { asQueryable, type ForeignKey, readForeignKeys } from '../catalogue.ts'
import { notifyChanged } from '../changes.ts'
import type { Sql } from '../tables.ts'
import { today } from './calls.ts'

const BATCH_ROWS = 1000

const cutoff = (ageMs: number): RawBuilder<Date> => sql`now() - ${ageMs}::float8 * interval '1 ms'`

/** A condition on `conversations`: work is under way in it, will report back to it, or needs an operator. */
const isNeeded = sql`(
  exists (select from turns where conversation_id = conversations.id and ended_at is null)
  or exists (select from turns where conversation_id = conversations.parent_id and ended_at is null)
  or exists (select from conversations as child where child.parent_id = conversations.id)
  or exists (select from actions where conversation_id = conversations.id and status = 'unknown')
  or exists (select from grants where conversation_id = conversations.id and revoked_at is null)
  or exists (select from signals where conversation_id = conversations.id and state = 'pending')
  or id in (
    select conversation_id from schedules where status <> 'ended' and conversation_id is not null
    union select conversation_id from work_items where closed_at is null and conversation_id is not null
    union select conversation_id from deliveries where status in ('pending', 'dead') and conversation_id is not null
    union select (value #>> '{}')::uuid
      from turnkeep_queue.job, jsonb_path_query(data, 'strict $.** ? (@ like_regex "^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$")') as value
      where name = 'errands'))`

/** Marks old conversations as expired, and returns how many. */
export async function expireConversations(tx: Sql, ageMs: number, limit: number): Promise<number> {
  const isDue = sql`updated_at < ${cutoff(ageMs)} and not expired and not ${isNeeded}`
  const locked = await sql<{ id: string }>`
    select id from conversations where ${isDue} limit ${limit} for no key update skip locked`.execute(tx)
  if (locked.rows.length === 0) return 0
  // A new statement sees what was committed just before the locks were taken.
  const { rows } = await sql<{ workspaceId: string }>`
    update conversations set expired = true, key = id::text
    where id = any(${locked.rows.map(({ id }) => id)}::uuid[]) and ${isDue} returning workspace_id`.execute(
    tx,
  )
  for (const subject of rows) notifyChanged(tx, 'conversations', subject)
  return rows.length
}

/** Deletes a batch, and says whether more may be left. */
export type Deletion = (db: Sql) => Promise<boolean>

function deletion(table: string, condition: RawBuilder<unknown>, limit = BATCH_ROWS): Deletion {
  const name = sql.raw(table)
  const statement = sql`
    delete from ${name} where ctid = any(array(select ctid from ${name} where ${condition} limit ${limit}))`
  return async (db) => Number((await statement.execute(db)).numAffectedRows) === limit
}

/** The deletions for these rows of `table`, preceded by those for all rows that refer to them. */
function withReferrers(keys: ForeignKey[], table: string, condition: RawBuilder<unknown>): Deletion[] {
  const others = keys.filter((key) => key.table !== table)
  const referrers = others
    .filter(({ target }) => target === table)
    .flatMap((key) => {
      const targets = sql`select ${sql.raw(key.targetColumns)} from ${sql.raw(table)} where ${condition}`
      return withReferrers(others, key.table, sql`(${sql.raw(key.columns)}) in (${targets})`)
    })
  return [...referrers, deletion(table, condition)]
}

/** The deletions, in order, that remove some of the expired conversations. None if there are none. */
export async function deletionsForExpired(db: Sql, limit: number): Promise<Deletion[]> {
  const found = await db
    .selectFrom('conversations')
    .select('id')
    .where(sql<boolean>`expired`)
    .limit(limit)
    .execute()
  if (found.length === 0) return []
  const ids = sql`any(${found.map(({ id }) => id)}::uuid[])`
  return [
    deletion('turnkeep.signals', sql`conversation_id = ${ids}`),
    ...withReferrers(await readForeignKeys(asQueryable(db)), 'turnkeep.conversations', sql`id = ${ids}`),
  ]
}

/** A work item's tasks, history and signals are deleted with it. */
export const deletionsForWork = (ageMs: number): Deletion[] => [
  deletion(
    'turnkeep.work_items',
    sql`closed_at < ${cutoff(ageMs)} and not exists (select from work_tasks where item_id = work_items.id and live)`,
    50,
  ),
]

/** A root's count of turns matters only on its own day. */
export const deletionsForRootCounts: Deletion[] = [deletion('turnkeep.root_turns', sql`day < ${today}`)]

export const deletionsForAudit = (ageMs: number): Deletion[] => [
  deletion('turnkeep.audit', sql`created_at < ${cutoff(ageMs)}`),
  deletion('turnkeep.alerts', sql`closed_at < ${cutoff(ageMs)}`),
]
