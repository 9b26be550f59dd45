import { hasEnded, type List } from '@turnkeep/contracts'
import { type Insertable, type SelectQueryBuilder, sql } from 'kysely'
import { isUuid, type Ref, type Row, type Sql, type Tables } from '../tables.ts'
import { toJson } from '../values.ts'
import type { ConversationRow } from './conversations.ts'
import { type Paging, page } from './page.ts'
import { type Reach, within } from './reach.ts'

export type TurnRow = Row<'turns'>

/** The database's clock sets the times. `pauseMs` is how long a pause that begins here lasts. */
export type TurnPatch = Partial<
  Omit<TurnRow, 'id' | 'workspaceId' | 'conversationId' | 'wakeAt' | 'endedAt'>
> & { pauseMs?: number }

export async function insertTurn(tx: Sql, turn: Insertable<Tables['turns']>): Promise<void> {
  await tx.insertInto('turns').values(turn).execute()
}

export function lockTurn(tx: Sql, { id, workspaceId }: Ref): Promise<TurnRow | undefined> {
  return tx
    .selectFrom('turns')
    .selectAll()
    .where('id', '=', id)
    .where('workspaceId', '=', workspaceId)
    .forNoKeyUpdate()
    .executeTakeFirst()
}

/** A conversation's turns that have not ended, in the order in which they run. */
export function lockOpenTurns(tx: Sql, conversation: Ref, limit?: number): Promise<TurnRow[]> {
  const query = tx
    .selectFrom('turns')
    .selectAll()
    .where('conversationId', '=', conversation.id)
    .where('workspaceId', '=', conversation.workspaceId)
    .where('endedAt', 'is', null)
    .orderBy('firstSeq')
    .forNoKeyUpdate()
  return (limit === undefined ? query : query.limit(limit)).execute()
}

export async function updateTurn(
  tx: Sql,
  { id, workspaceId }: Ref,
  { pauseMs, evidence, ...patch }: TurnPatch,
): Promise<void> {
  await tx
    .updateTable('turns')
    .set({
      ...patch,
      ...(evidence && { evidence: sql`${toJson(evidence)}::jsonb` }),
      ...(patch.status && {
        wakeAt: pauseMs === undefined ? null : sql`now() + ${pauseMs} * interval '1 ms'`,
      }),
      ...(patch.status && hasEnded(patch.status) && { endedAt: sql`now()` }),
    })
    .where('id', '=', id)
    .where('workspaceId', '=', workspaceId)
    .execute()
}

/** Keeps a queued turn from starting for `ms`, but not for more than five times that since it was made. */
export async function holdTurn(tx: Sql, { id, workspaceId }: Ref, ms: number): Promise<void> {
  const pause = sql`${ms} * interval '1 ms'`
  await tx
    .updateTable('turns')
    .set({ heldUntil: sql`least(now() + ${pause}, created_at + 5 * ${pause})` })
    .where((where) => where.and({ id, workspaceId }))
    .execute()
}

export type TurnWithReply = TurnRow & { reply: string | null; childNeedsApproval: boolean } & Pick<
    ConversationRow,
    'audience'
  >

function turnsWithReplies(db: Sql): SelectQueryBuilder<Tables, 'turns' | 'conversations', TurnWithReply> {
  const reply = sql<string | null>`(
    select data->>'text' from turnkeep.events where conversation_id = turns.conversation_id and seq = turns.reply_seq)`
  const childNeedsApproval = sql<boolean>`case when turns.waiting_for = 'child' then exists (
    select from turnkeep.approvals where workspace_id = turns.workspace_id and status = 'pending' and turns.id = any(ancestors)
  ) else false end`
  return db
    .selectFrom('turns')
    .innerJoin('conversations', 'conversations.id', 'turns.conversationId')
    .selectAll('turns')
    .select(['conversations.audience', reply.as('reply'), childNeedsApproval.as('childNeedsApproval')])
}

export async function findTurn(db: Sql, reach: Reach, id: string): Promise<TurnWithReply | undefined> {
  if (!isUuid(id)) return undefined
  return turnsWithReplies(db).where('turns.id', '=', id).where(within(reach)).executeTakeFirst()
}

export function listTurns(db: Sql, conversation: Ref, paging: Paging): Promise<List<TurnWithReply>> {
  const query = turnsWithReplies(db)
    .where('turns.conversationId', '=', conversation.id)
    .where('turns.workspaceId', '=', conversation.workspaceId)
  return page(query, ['turns', 'firstSeq'], paging)
}

export interface SnapshotRows {
  conversation: ConversationRow
  openTurns: TurnRow[]
}

/** A conversation and its open turns as of one moment. */
export function readSnapshot(db: Sql, reach: Reach, id: string): Promise<SnapshotRows | undefined> {
  if (!isUuid(id)) return Promise.resolve(undefined)
  return db
    .transaction()
    .setIsolationLevel('repeatable read')
    .execute(async (tx) => {
      const conversations = tx
        .selectFrom('conversations')
        .selectAll()
        .where('id', '=', id)
        .where('expired', 'is', false)
      const conversation = await conversations.where(within(reach)).executeTakeFirst()
      if (!conversation) return undefined
      const turns = tx.selectFrom('turns').selectAll().where('conversationId', '=', id)
      return {
        conversation,
        openTurns: await turns.where('endedAt', 'is', null).orderBy('firstSeq').execute(),
      }
    })
}
