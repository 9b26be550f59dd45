/** Totals of the model calls' tokens and cost, for budgets and reports. */
import { type RawBuilder, type SqlBool, sql } from 'kysely'
import type { Writer } from '../sql.ts'
import { compiled, write } from '../sql.ts'
import type { Sql } from '../tables.ts'
import type { Visibility } from '../visibility.ts'
import { visibleRows } from '../visibility.ts'
import { type CallUsage, isReserved, today } from './calls.ts'
import { lockName } from './named-lock.ts'

export type Spend = { tokens: number; cost: number }

export const NO_SPEND: Spend = { tokens: 0, cost: 0 }

/** For a sum over `calls`. */
export const estimatedTokens: RawBuilder<number> = sql`
  coalesce(sum(input_tokens + output_tokens) filter (where calls.status <> 'reported'), 0)`

const totals = sql`coalesce(sum(input_tokens + output_tokens), 0) as tokens, coalesce(sum(cost), 0) as cost`

/** Makes today's sums for these scopes where they are missing, from the calls so far. */
export async function openSums(tx: Writer, workspaceId: string, scopes: string[]): Promise<void> {
  await write(
    tx,
    () => sql`
    with missing as materialized (
      select wanted from unnest(${scopes}::text[]) as wanted
      where not exists (select from turnkeep.spending where workspace_id = ${workspaceId} and day = ${today} and scope = wanted)
    )
    insert into turnkeep.spending (workspace_id, day, scope, tokens, cost)
    select ${workspaceId}, ${today}, wanted, tokens, cost from missing, lateral (
      select ${totals} from turnkeep.calls where workspace_id = ${workspaceId} and day = ${today} and wanted = any(scopes)
    ) as so_far
    order by wanted on conflict do nothing`,
  )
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

/** Marks the scope as alerted today. Returns today's date if it was not marked yet, and otherwise undefined. */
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
  /** Selects today's calls that count against this budget scope. */
  scope?: string
}

const inScopeToday = (scope: string): RawBuilder<SqlBool> => sql`day = ${today} and ${scope} = any(scopes)`

export type ShownSpend = Spend & { estimatedTokens: number }

/** What the calls that have ended used. */
export async function sumCalls(
  db: Sql,
  workspaceId: string,
  { scope, conversationId }: CallFilter,
): Promise<ShownSpend> {
  const { rows } = await sql<ShownSpend>`
    select ${totals}, ${estimatedTokens} as estimated_tokens from turnkeep.calls
    where workspace_id = ${workspaceId} and not ${isReserved}
      and ${scope === undefined ? sql`true` : inScopeToday(scope)}
      and ${conversationId === undefined ? sql`true` : sql`conversation_id = ${conversationId}`}`.execute(db)
  return rows[0] ?? { ...NO_SPEND, estimatedTokens: 0 }
}

/** The part of a scope's sum for today that calls under way have reserved. */
export async function sumReserved(db: Sql, workspaceId: string, scope: string): Promise<Spend> {
  const { rows } = await sql<Spend>`
    select ${totals} from turnkeep.calls
    where workspace_id = ${workspaceId} and ${inScopeToday(scope)} and ${isReserved}`.execute(db)
  return rows[0] ?? NO_SPEND
}

export type DailyUsage = CallUsage & {
  day: string
  agent: string
  model: string
  calls: number
  estimatedTokens: number
}

export async function sumByDay(db: Sql, visibility: Visibility, days: number): Promise<DailyUsage[]> {
  const { rows } = await sql<DailyUsage>`
    select to_char(day, 'YYYY-MM-DD') as day, agent, model, count(*)::integer as calls, sum(input_tokens) as input_tokens,
      sum(output_tokens) as output_tokens, sum(cache_read_tokens) as cache_read_tokens, sum(cost) as cost,
      ${estimatedTokens} as estimated_tokens
    from turnkeep.calls
    where ${visibleRows(visibility, 'calls')} and day > ${today} - ${days}::integer and not ${isReserved}
    group by calls.day, agent, model order by calls.day desc, agent, model`.execute(db)
  return rows
}

/**
 * What a turn and all turns that draw on its budget have spent or reserved, and the reserved part by itself. These
 * turns run concurrently, so the budget is locked first.
 */
export async function lockPayer(
  tx: Sql,
  workspaceId: string,
  payerId: string,
): Promise<Spend & { reserved: Spend }> {
  await lockName(tx, `budget ${payerId}`)
  const { rows } = await sql<Spend & { isReserved: boolean }>`
    select ${totals}, ${isReserved} as is_reserved from turnkeep.calls
    where workspace_id = ${workspaceId} and (payer_id = ${payerId}
      or turn_id = ${payerId} and conversation_id = (select conversation_id from turnkeep.turns where id = ${payerId}))
    group by is_reserved`.execute(tx)
  const reserved = rows.find((row) => row.isReserved) ?? NO_SPEND
  const settled = rows.find((row) => !row.isReserved) ?? NO_SPEND
  return { tokens: reserved.tokens + settled.tokens, cost: reserved.cost + settled.cost, reserved }
}
