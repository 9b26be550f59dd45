/**
 * Records model calls. A call first reserves its estimated usage and is later settled with the real usage. Both steps
 * update the daily totals of the call's budget scopes, which are locked in the order of their names.
 */
import type { ChangeSubject, List } from '@turnkeep/contracts'
import { type RawBuilder, type SqlBool, sql } from 'kysely'
import { notifyChanged } from '../changes.ts'
import type { Writer } from '../sql.ts'
import { compiledWrite, write } from '../sql.ts'
import type { Ref, Row, Sql } from '../tables.ts'
import { toJson } from '../values.ts'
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

/** The end of a statement. Its CTE `change` must have a call's workspace, day and scopes, and the amounts to add. */
const addToSums = (tokens: RawBuilder<unknown>): RawBuilder<unknown> => sql`,
  sums as (
    select spending.workspace_id, spending.day, scope from turnkeep.spending join change using (workspace_id, day)
    where scope = any(change.scopes) order by scope for update of spending
  )
  update turnkeep.spending set tokens = spending.tokens + ${tokens}, cost = spending.cost + change.cost
  from sums, change
  where (spending.workspace_id, spending.day, spending.scope) = (sums.workspace_id, sums.day, sums.scope)`

type NewCall = Omit<CallRow, 'status' | 'cacheReadTokens' | 'createdAt' | 'endedAt'>

/** The most that a scope may spend today. */
export type Ceiling = { scope: string; tokens: number | undefined; cost: number | undefined }

const reserve = compiledWrite(
  (_, call: NewCall & { ceilings: string }) => sql`
    with change as (
      insert into turnkeep.calls (id, workspace_id, conversation_id, turn_id, agent, scopes, purpose, model,
        input_tokens, output_tokens, cost, report, payer_id, after_seq, frame)
      values (${call.id}, ${call.workspaceId}, ${call.conversationId}, ${call.turnId}, ${call.agent}, ${call.scopes},
        ${call.purpose}, ${call.model}, ${call.inputTokens}, ${call.outputTokens}, ${call.cost}, ${call.report}, ${call.payerId},
        ${call.afterSeq}, ${call.frame})
      returning workspace_id, day, scopes, input_tokens + output_tokens as tokens, coalesce(cost, 0) as cost
    )${addToSums(sql`
      case when spending.tokens + change.tokens > (${call.ceilings}::jsonb->spending.scope->>'tokens')::float8
        or spending.cost + change.cost > (${call.ceilings}::jsonb->spending.scope->>'cost')::float8
      then null else change.tokens end`)}`,
)

/**
 * If the reservation takes a total past its ceiling, the total is set to null. The transaction then fails with the
 * not-null violation that `isOverBudget` recognises.
 */
export async function reserveCall(tx: Writer, call: NewCall, ceilings: readonly Ceiling[]): Promise<void> {
  const byScope = Object.fromEntries(ceilings.map(({ scope, tokens, cost }) => [scope, { tokens, cost }]))
  await reserve(tx, { ...call, ceilings: toJson(byScope) })
}

const NOT_NULL_VIOLATION = '23502'

export function isOverBudget(error: unknown): boolean {
  return (
    error instanceof Error &&
    'code' in error &&
    error.code === NOT_NULL_VIOLATION &&
    error.message.includes('spending')
  )
}

const settle = compiledWrite(
  (_, { id, workspaceId, status, ...spent }: Ref & CallUsage & { status: string }) => sql`
    with change as (
      update turnkeep.calls
      set status = ${status}, input_tokens = ${spent.inputTokens}, output_tokens = ${spent.outputTokens},
        cache_read_tokens = ${spent.cacheReadTokens}, cost = ${spent.cost}, ended_at = coalesce(calls.ended_at, now())
      from turnkeep.calls as before
      where calls.id = ${id} and calls.workspace_id = ${workspaceId} and before.id = ${id}
        -- False if an earlier try has changed the row since this statement began.
        and (calls.input_tokens, calls.output_tokens) = (before.input_tokens, before.output_tokens)
      returning calls.workspace_id, calls.day, calls.scopes, coalesce(calls.cost - before.cost, 0) as cost,
        calls.input_tokens + calls.output_tokens - before.input_tokens - before.output_tokens as tokens
    )${addToSums(sql`change.tokens`)}`,
)

/** Replaces a reservation with what was spent, even after the call was taken for lost. It is safe to repeat. */
export async function settleCall(
  tx: Writer,
  call: Ref & ChangeSubject,
  status: 'reported' | 'estimated',
  spent: CallUsage,
): Promise<void> {
  await settle(tx, { id: call.id, workspaceId: call.workspaceId, status, ...spent })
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
