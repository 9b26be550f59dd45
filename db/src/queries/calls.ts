/**
 * Records model calls. A call first reserves its estimated usage and is later settled with the real usage. Both steps
 * update the daily totals of the call's budget scopes, which are locked in the order of their names.
 */
import type { ChangeSubject, List } from '@turnkeep/contracts'
import { type RawBuilder, type SqlBool, sql } from 'kysely'
import { notifyChanged } from '../changes.ts'
import type { Writer } from '../sql.ts'
import { merged, write } from '../sql.ts'
import type { Ref, Row, Sql } from '../tables.ts'
import { type Paging, page } from './page.ts'

export type CallRow = Row<'calls'>
export type CallUsage = Pick<CallRow, 'inputTokens' | 'outputTokens' | 'cacheReadTokens' | 'cost'>

type TurnInConversation = Ref & { conversationId: string }

export const today = sql`(now() at time zone 'utc')::date`

/**
 * A call that has yet to be settled. A node hears within a second that a call was cut off. If it has not settled the
 * call after ten, the call was lost with its process, and what it reserved stands as the estimate.
 */
export const isReserved: RawBuilder<SqlBool> = sql`
  (calls.status = 'reserved' and (calls.ended_at < now() - interval '10 seconds') is not true)`

const statusNow = sql<CallRow['status']>`
  case when calls.status = 'reserved' and not ${isReserved} then 'estimated' else calls.status end`

type NewCall = Omit<CallRow, 'status' | 'cacheReadTokens' | 'createdAt' | 'endedAt'>

/** The most that a scope may spend today. */
export type Ceiling = { scope: string; tokens: number | undefined; cost: number | undefined }

type Reservation = NewCall & { status: 'reserved'; ceilings: readonly Ceiling[] }
type Settlement = Ref & CallUsage & { status: 'reported' | 'estimated' }

/** A group's reservations and settlements are one statement, which updates each daily total once. */
const recordCall = merged<Reservation | Settlement>(
  'spending',
  `with given as (
    select * from json_to_recordset($1) as (id uuid, status text, "workspaceId" text, "conversationId" uuid,
      "turnId" uuid, agent text, scopes text[], purpose text, model text, "inputTokens" float8, "outputTokens" float8,
      "cacheReadTokens" float8, cost float8, report json, "payerId" uuid, "afterSeq" integer, frame text, ceilings json)
  ), reserved as (
    insert into turnkeep.calls (id, workspace_id, conversation_id, turn_id, agent, scopes, purpose, model,
      input_tokens, output_tokens, cost, report, payer_id, after_seq, frame)
    select id, "workspaceId", "conversationId", "turnId", agent, scopes, purpose, model,
      "inputTokens", "outputTokens", cost, report, "payerId", "afterSeq", frame
    from given where status = 'reserved'
    returning workspace_id, day, scopes, input_tokens + output_tokens as tokens, coalesce(cost, 0) as cost
  ), settled as (
    update turnkeep.calls
    set status = given.status, input_tokens = "inputTokens", output_tokens = "outputTokens",
      cache_read_tokens = "cacheReadTokens", cost = given.cost, ended_at = coalesce(calls.ended_at, now())
    from given, lateral (
      select id, input_tokens + output_tokens as tokens, cost from turnkeep.calls
      where id = given.id and workspace_id = given."workspaceId" and given.status <> 'reserved' for no key update
    ) as before
    where calls.id = before.id and calls.id = any(array(select id from given))
    returning calls.workspace_id, calls.day, calls.scopes,
      calls.input_tokens + calls.output_tokens - before.tokens as tokens, coalesce(calls.cost - before.cost, 0) as cost
  ), change as (
    select * from (
      select workspace_id, day, scope, sum(tokens) as tokens, sum(cost) as cost
      from (select * from reserved union all select * from settled) as calls, unnest(scopes) as scope
      group by 1, 2, 3 order by 1, 2, 3
    ) as sums, lateral (
      select from turnkeep.spending
      where (workspace_id, day, scope) = (sums.workspace_id, sums.day, sums.scope) for update
    ) as locked
  ), totals as (
    insert into turnkeep.spending (workspace_id, day, scope, tokens, cost)
    select workspace_id, day, scope, tokens, cost from change
    on conflict (workspace_id, day, scope)
    do update set tokens = spending.tokens + excluded.tokens, cost = spending.cost + excluded.cost
    returning workspace_id, day, scope, tokens, cost
  )
  select turnkeep.conflict()
  from given, json_to_recordset(ceilings) as ceiling (scope text, tokens float8, cost float8)
  where (
    select (totals.tokens > ceiling.tokens or totals.cost > ceiling.cost) is not true from totals
    where (workspace_id, day, scope) = (given."workspaceId", (now() at time zone 'utc')::date, ceiling.scope)
  ) is not true`,
)

/** The transaction fails if the reservation takes a total past its ceiling, or if that total has not been opened today. */
export async function reserveCall(tx: Writer, call: NewCall, ceilings: readonly Ceiling[]): Promise<void> {
  await recordCall(tx, {
    ...call,
    status: 'reserved',
    ceilings: ceilings.map(({ scope, tokens, cost }) => ({ scope, tokens, cost })),
  })
}

/** Replaces a reservation with what was spent, even after the call was taken for lost. It is safe to repeat. */
export async function settleCall(
  tx: Writer,
  call: Ref & ChangeSubject,
  status: Settlement['status'],
  spent: CallUsage,
): Promise<void> {
  await recordCall(tx, { id: call.id, workspaceId: call.workspaceId, status, ...spent })
  // A call that was cut off is settled after the last change to its turn.
  if (status === 'estimated') notifyChanged(tx, 'conversations', call)
}

/**
 * Ends the calls that a turn has under way. Only their node knows what they used, and it settles them when it hears.
 * If that node is gone, they count as having spent all that they reserved.
 */
export async function cutOffCalls(
  tx: Writer,
  { id: turnId, workspaceId, conversationId, nodeId }: TurnInConversation & { nodeId: string | null },
): Promise<void> {
  const status = sql<CallRow['status']>`
    case when exists (select from turnkeep.nodes where id = ${nodeId}) then 'reserved' else 'estimated' end`
  await write(tx, (db) =>
    db
      .updateTable('calls')
      .set({ status, endedAt: sql`now()` })
      .where((where) => where.and({ conversationId, turnId, workspaceId, status: 'reserved' }))
      .where('endedAt', 'is', null),
  )
}

export function findCall(tx: Sql, { id, workspaceId }: Ref): Promise<CallRow | undefined> {
  return tx
    .selectFrom('calls')
    .selectAll()
    .where((where) => where.and({ id, workspaceId }))
    .executeTakeFirst()
}

/** The tokens that a turn's calls were booked at. */
export function sumCallsOfTurn(
  db: Sql,
  { id: turnId, workspaceId, conversationId }: TurnInConversation,
): Promise<Omit<CallUsage, 'cost'> & { isEstimated: boolean }> {
  return db
    .selectFrom('calls')
    .select([
      sql<number>`coalesce(sum(input_tokens), 0)`.as('inputTokens'),
      sql<number>`coalesce(sum(output_tokens), 0)`.as('outputTokens'),
      sql<number>`coalesce(sum(cache_read_tokens), 0)`.as('cacheReadTokens'),
      sql<boolean>`coalesce(bool_or(status <> 'reported'), false)`.as('isEstimated'),
    ])
    .where((where) => where.and({ conversationId, turnId, workspaceId }))
    .executeTakeFirstOrThrow()
}

export async function listCalls(
  db: Sql,
  { id: turnId, workspaceId, conversationId }: TurnInConversation,
  paging: Paging,
): Promise<List<CallRow>> {
  const query = db
    .selectFrom('calls')
    .selectAll()
    .select(statusNow.as('statusNow'))
    .where((where) => where.and({ conversationId, turnId, workspaceId }))
  const calls = await page(query, ['calls', 'createdAt'], paging)
  return { ...calls, items: calls.items.map(({ statusNow, ...call }) => ({ ...call, status: statusNow })) }
}
