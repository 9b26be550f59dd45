/** Model calls, and the running sums that budgets are checked against. Sums are locked in the order of their scopes. */
import type { List } from '@turnkeep/contracts'
import { type RawBuilder, type SqlBool, sql } from 'kysely'
import { compiled } from '../sql.ts'
import type { Ref, Row, Sql } from '../tables.ts'
import { toJson } from '../values.ts'
import { type Paging, page } from './page.ts'
import { inWorkspace } from './reach.ts'

export type CallRow = Row<'calls'>
export type Spend = { tokens: number; cost: number }
export type Figures = Pick<CallRow, 'inputTokens' | 'outputTokens' | 'cacheReadTokens' | 'cost'>

type TurnOf = Ref & { conversationId: string }

const today = sql`(now() at time zone 'utc')::date`

/** Ends a statement whose `change` has a call's workspace, day and scopes, and what to add to their sums. */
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

const reserve = compiled(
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

/** If that takes a sum past its ceiling, the transaction fails with an error that `isOverdrawn` knows. */
export async function reserveCall(tx: Sql, call: NewCall, ceilings: readonly Ceiling[]): Promise<void> {
  const byScope = Object.fromEntries(ceilings.map(({ scope, tokens, cost }) => [scope, { tokens, cost }]))
  await reserve(tx, { ...call, ceilings: toJson(byScope) })
}

const NOT_NULL_VIOLATION = '23502'

export function isOverdrawn(error: unknown): boolean {
  return (
    error instanceof Error &&
    'code' in error &&
    error.code === NOT_NULL_VIOLATION &&
    error.message.includes('spending')
  )
}

const settle = compiled(
  (_, { id, workspaceId, status, ...spent }: Ref & Figures & { status: string }) => sql`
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
  tx: Sql,
  { id, workspaceId }: Ref,
  status: 'reported' | 'estimated',
  spent: Figures,
): Promise<void> {
  await settle(tx, { id, workspaceId, status, ...spent })
}

/** A call whose end nobody saw is taken to have spent all that it reserved. */
export async function abandonCalls(
  tx: Sql,
  { id: turnId, workspaceId, conversationId }: TurnOf,
): Promise<void> {
  await tx
    .updateTable('calls')
    .set({ status: 'estimated', endedAt: sql`now()` })
    .where((where) => where.and({ conversationId, turnId, workspaceId, status: 'reserved' }))
    .execute()
}

export function findCall(tx: Sql, { id, workspaceId }: Ref): Promise<CallRow | undefined> {
  return tx
    .selectFrom('calls')
    .selectAll()
    .where((where) => where.and({ id, workspaceId }))
    .executeTakeFirst()
}

const totals = sql`coalesce(sum(input_tokens + output_tokens), 0) as tokens, coalesce(sum(cost), 0) as cost`

/** Makes today's sums for these scopes where they are missing, from the calls so far. */
export async function openSums(tx: Sql, workspaceId: string, scopes: string[]): Promise<void> {
  await sql`
    with missing as materialized (
      select wanted from unnest(${scopes}::text[]) as wanted
      where not exists (select from turnkeep.spending where workspace_id = ${workspaceId} and day = ${today} and scope = wanted)
    )
    insert into turnkeep.spending (workspace_id, day, scope, tokens, cost)
    select ${workspaceId}, ${today}, wanted, tokens, cost from missing, lateral (
      select ${totals} from turnkeep.calls where workspace_id = ${workspaceId} and day = ${today} and wanted = any(scopes)
    ) as so_far
    order by wanted on conflict do nothing`.execute(tx)
}

export type Sum = Spend & { scope: string }

const selectSums = compiled(
  (_, { workspaceId, scopes, lock }: { workspaceId: string; scopes: string[]; lock: boolean }) => sql<Sum>`
    select scope, tokens, cost from turnkeep.spending
    where workspace_id = ${workspaceId} and day = ${today} and scope = any(${scopes})
    order by scope ${lock ? sql`for update` : sql``}`,
)

export function readSums(
  tx: Sql,
  workspaceId: string,
  scopes: string[],
  { lock = false } = {},
): Promise<Sum[]> {
  return selectSums(tx, { workspaceId, scopes, lock })
}

/** Gives today's date the first time that it is asked for a scope, and nothing after that. */
export async function markAlerted(tx: Sql, workspaceId: string, scope: string): Promise<string | undefined> {
  const { rows } = await sql<{ day: string }>`
    update turnkeep.spending set alerted = true
    where workspace_id = ${workspaceId} and day = ${today} and scope = ${scope} and not alerted
    returning to_char(day, 'YYYY-MM-DD') as day`.execute(tx)
  return rows[0]?.day
}

/** Every condition that is given must hold. */
export interface CallFilter {
  conversationId?: string
  turnId?: string
  /** Today's calls that count against it. */
  scope?: string
  status?: CallRow['status']
}

export async function sumCalls(
  db: Sql,
  workspaceId: string,
  { scope, ...columns }: CallFilter,
): Promise<Spend> {
  const ofScope =
    scope === undefined ? sql<SqlBool>`true` : sql<SqlBool>`day = ${today} and ${scope} = any(scopes)`
  const sum = (of: RawBuilder<unknown>): RawBuilder<number> => sql`coalesce(sum(${of}), 0)`
  return db
    .selectFrom('calls')
    .select([sum(sql`input_tokens + output_tokens`).as('tokens'), sum(sql`cost`).as('cost')])
    .where((where) => where.and({ workspaceId, ...columns }))
    .where(ofScope)
    .executeTakeFirstOrThrow()
}

export function listCalls(
  db: Sql,
  { id: turnId, workspaceId, conversationId }: TurnOf,
  paging: Paging,
): Promise<List<CallRow>> {
  const query = db
    .selectFrom('calls')
    .selectAll()
    .where((where) => where.and({ conversationId, turnId, workspaceId }))
  return page(query, ['calls', 'createdAt'], paging)
}

export type DailyUsage = Figures & { day: string; agent: string; model: string; calls: number }

export async function sumByDay(
  db: Sql,
  reach: { workspaceId: string | null; agents?: readonly string[] | undefined },
  days: number,
): Promise<DailyUsage[]> {
  const { rows } = await sql<DailyUsage>`
    select to_char(day, 'YYYY-MM-DD') as day, agent, model, count(*)::integer as calls, sum(input_tokens) as input_tokens,
      sum(output_tokens) as output_tokens, sum(cache_read_tokens) as cache_read_tokens, sum(cost) as cost
    from turnkeep.calls
    where ${inWorkspace('calls', reach.workspaceId)} and day > ${today} - ${days}::integer
      and coalesce(agent = any(${reach.agents ?? null}::text[]), true)
    group by calls.day, agent, model order by calls.day desc, agent, model`.execute(db)
  return rows
}

/** What a turn and all that draw on its budget have spent. They run side by side, so this locks the budget first. */
export async function lockPayer(tx: Sql, workspaceId: string, payerId: string): Promise<Spend> {
  await sql`select pg_advisory_xact_lock(hashtextextended(${`budget ${payerId}`}, 0))`.execute(tx)
  const { rows } = await sql<Spend>`
    select ${totals} from turnkeep.calls
    where workspace_id = ${workspaceId} and (payer_id = ${payerId}
      or turn_id = ${payerId} and conversation_id = (select conversation_id from turnkeep.turns where id = ${payerId}))`.execute(
    tx,
  )
  return rows[0] ?? { tokens: 0, cost: 0 }
}
