/**
 * Records model calls. A call first reserves its estimated usage and is later settled with the real usage. Both steps
 * update the daily totals of the call's budget scopes, which are locked in the order of their names.
 */
import type { List } from '@turnkeep/contracts'
import { type RawBuilder, sql } from 'kysely'
import type { Writer } from '../sql.ts'
import { compiledWrite, write } from '../sql.ts'
import type { Ref, Row, Sql } from '../tables.ts'
import { toJson } from '../values.ts'
import { type Paging, page } from './page.ts'

export type CallRow = Row<'calls'>
export type CallUsage = Pick<CallRow, 'inputTokens' | 'outputTokens' | 'cacheReadTokens' | 'cost'>

type TurnInConversation = Ref & { conversationId: string }

export const today = sql`(now() at time zone 'utc')::date`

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
        cache_read_tokens = ${spent.cacheReadTokens}, cost = ${spent.cost}, ended_at = now()
      from turnkeep.calls as before
      where calls.id = ${id} and calls.workspace_id = ${workspaceId} and calls.status = 'reserved' and before.id = ${id}
      returning calls.workspace_id, calls.day, calls.scopes, coalesce(calls.cost - before.cost, 0) as cost,
        calls.input_tokens + calls.output_tokens - before.input_tokens - before.output_tokens as tokens
    )${addToSums(sql`change.tokens`)}`,
)

/** Replaces a reservation with what was spent. It does nothing the second time. */
export async function settleCall(
  tx: Writer,
  { id, workspaceId }: Ref,
  status: 'reported' | 'estimated',
  spent: CallUsage,
): Promise<void> {
  await settle(tx, { id, workspaceId, status, ...spent })
}

/**
 * Closes a turn's unsettled calls. Their real usage is unknown, so each counts as having spent all that it reserved.
 */
export async function abandonCalls(
  tx: Writer,
  { id: turnId, workspaceId, conversationId }: TurnInConversation,
): Promise<void> {
  await write(tx, (db) =>
    db
      .updateTable('calls')
      .set({ status: 'estimated', endedAt: sql`now()` })
      .where((where) => where.and({ conversationId, turnId, workspaceId, status: 'reserved' })),
  )
}

export function findCall(tx: Sql, { id, workspaceId }: Ref): Promise<CallRow | undefined> {
  return tx
    .selectFrom('calls')
    .selectAll()
    .where((where) => where.and({ id, workspaceId }))
    .executeTakeFirst()
}

export function listCalls(
  db: Sql,
  { id: turnId, workspaceId, conversationId }: TurnInConversation,
  paging: Paging,
): Promise<List<CallRow>> {
  const query = db
    .selectFrom('calls')
    .selectAll()
    .where((where) => where.and({ conversationId, turnId, workspaceId }))
  return page(query, ['calls', 'createdAt'], paging)
}
