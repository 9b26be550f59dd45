/** The queries that move turns between the queue and nodes. They serve all workspaces. */
import { type SqlBool, sql } from 'kysely'
import { compiled, listOfIds } from '../sql.ts'
import type { Sql } from '../tables.ts'
import { type ConversationState, readStatesOfTurns } from './conversation-state.ts'
import type { ConversationRow } from './conversations.ts'
import type { TokenScales } from './token-scales.ts'
import type { TurnRow } from './turns.ts'

export type ClaimedTurn = TurnRow &
  Pick<ConversationRow, 'agent' | 'audience' | 'openedBy' | 'issuer'> & {
    /** As they stood at the claim. The attempt adds what its own calls show. */
    tokenScales: TokenScales
    windows: ConversationState['windows']
  }
export type TurnRef = Pick<TurnRow, 'id' | 'workspaceId' | 'conversationId' | 'attempt'>

const turnRef = ['id', 'workspaceId', 'conversationId', 'attempt'] as const

const canRun = sql<SqlBool>`turns.status = 'queued' and (turns.held_until > now()) is not true
  and not exists (
  select from turnkeep.turns as earlier
  where earlier.conversation_id = turns.conversation_id and earlier.ended_at is null
    and earlier.first_seq < turns.first_seq)
  and not exists (
  select from turnkeep.paused_agents join turnkeep.conversations as own using (workspace_id, agent)
  where own.id = turns.conversation_id)`

const claim = compiled(
  (_, { ids, nodeId }: { ids: string[]; nodeId: string }) => sql<{ id: string }>`
    with raised as (
      update turnkeep.conversations set last_seq = last_seq
      where id = any(array(
        select id from turnkeep.conversations
        where id = any(array(select conversation_id from turnkeep.turns where id = any(${listOfIds(ids)})))
        for no key update skip locked))
      returning id
    )
    update turnkeep.turns set status = 'running', node_id = ${nodeId}, attempt = attempt + 1
    where ${canRun} and id = any(array(
      select id from turnkeep.turns where id = any(${listOfIds(ids)}) and conversation_id in (select id from raised)
      for no key update skip locked))
    returning id`,
)

const selectRunnable = compiled((tx, { ids }: { ids: string[] }) =>
  tx
    .selectFrom('turns')
    .select(['id', 'workspaceId', 'lane'])
    .where(sql<SqlBool>`id = any(${listOfIds(ids)})`)
    .where(canRun),
)

export interface ClaimResult {
  /** The states of the claimed turns' conversations. */
  claimed: ConversationState[]
  /** Queued turns that another transaction had locked. Their jobs must be enqueued again. */
  locked: Pick<TurnRow, 'id' | 'workspaceId' | 'lane'>[]
}

/**
 * Claims for the node those of these turns that can run, and raises their conversations' versions. It waits for no
 * lock, or one frozen transaction would stall all claims of this node.
 */
export async function claimTurns(tx: Sql, ids: string[], nodeId: string): Promise<ClaimResult> {
  const [claimed, locked, states] = await Promise.all([
    claim(tx, { ids, nodeId }),
    selectRunnable(tx, { ids }),
    readStatesOfTurns(tx, ids),
  ])
  return { claimed: states.filter(({ open }) => claimed.some(({ id }) => id === open[0]?.id)), locked }
}

export function turnsOfNode(db: Sql, nodeId: string): Promise<TurnRef[]> {
  return db.selectFrom('turns').select(turnRef).where('nodeId', '=', nodeId).execute()
}

/** A node's lock (`node-session.ts`) ends with its process, and otherwise outlasts its lease by about 3 s. */
const nodeHasItsLock = sql<boolean>`hashtextextended(turns.node_id::text, 0) in (
  select classid::bigint << 32 | objid::bigint from pg_locks
  where locktype = 'advisory' and objsubid = 1 and mode = 'ShareLock')`

/** Running turns whose node is gone. `isNodeFrozen` means that it fell silent and did not exit. */
export function orphanedTurns(db: Sql, limit: number): Promise<(TurnRef & { isNodeFrozen: boolean })[]> {
  return db
    .selectFrom('turns')
    .select([...turnRef, nodeHasItsLock.as('isNodeFrozen')])
    .where(
      sql<SqlBool>`node_id is not null and not exists (select from turnkeep.nodes where id = turns.node_id)`,
    )
    .limit(limit)
    .execute()
}

/** Turns that can run and that no job would ever start. */
export function turnsWithoutJob(db: Sql, limit: number): Promise<TurnRef[]> {
  const hasNoJob = sql<SqlBool>`not exists (
    select from turnkeep_queue.job where name in ('turns', 'suspects') and id = turns.id)`
  return db.selectFrom('turns').select(turnRef).where(canRun).where(hasNoJob).limit(limit).execute()
}

/** Turns that have finished waiting for their model's rate limit. */
export function turnsPastRateLimit(db: Sql, limit: number): Promise<TurnRef[]> {
  return db.selectFrom('turns').select(turnRef).where('wakeAt', '<=', sql<Date>`now()`).limit(limit).execute()
}
