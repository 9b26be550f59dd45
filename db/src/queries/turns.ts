import { hasEnded, type List } from '@turnkeep/contracts'
import { type Insertable, type SelectQueryBuilder, sql } from 'kysely'
import { compiled } from '../sql.ts'
import { isUuid, type Ref, type Row, type Sql, type Tables } from '../tables.ts'
import type { SqlTransaction } from '../transaction.ts'
import { toJson } from '../values.ts'
import { type ConversationRow, findConversation } from './conversations.ts'
import { readAtOneMoment } from './one-moment.ts'
import { type Paging, page } from './page.ts'
import { type Reach, within } from './reach.ts'

export type TurnRow = Row<'turns'>

/** The database's clock sets the times. `pauseMs` is how long a pause that begins here lasts. */
export type TurnPatch = Partial<
  Omit<TurnRow, 'id' | 'workspaceId' | 'conversationId' | 'wakeAt' | 'endedAt'>
> & { pauseMs?: number }

const insert = compiled((tx, turn: Insertable<Tables['turns']>) => tx.insertInto('turns').values(turn))

export async function insertTurn(tx: Sql, turn: Insertable<Tables['turns']>): Promise<void> {
  await insert(tx, turn)
}

const lock = compiled((tx, turn: Ref) =>
  tx
    .selectFrom('turns')
    .selectAll()
    .where((where) => where.and(turn))
    .forNoKeyUpdate(),
)

export async function lockTurn(tx: Sql, { id, workspaceId }: Ref): Promise<TurnRow | undefined> {
  return (await lock(tx, { id, workspaceId }))[0]
}

const lockOpen = compiled((tx, { id, workspaceId, limit }: Ref & { limit: number | undefined }) => {
  const query = tx
    .selectFrom('turns')
    .selectAll()
    .where((where) => where.and({ conversationId: id, workspaceId, endedAt: null }))
    .orderBy('firstSeq')
    .forNoKeyUpdate()
  return limit === undefined ? query : query.limit(limit)
})

/** A conversation's turns that have not ended, in the order in which they run. */
export function lockOpenTurns(tx: Sql, { id, workspaceId }: Ref, limit?: number): Promise<TurnRow[]> {
  return lockOpen(tx, { id, workspaceId, limit })
}

type Update = Ref & Omit<TurnPatch, 'evidence'> & { evidence: string | undefined; ends: boolean }

const update = compiled((tx, { id, workspaceId, pauseMs, evidence, ends, ...patch }: Update) =>
  tx
    .updateTable('turns')
    .set({
      ...patch,
      ...(evidence && { evidence: sql`${evidence}::jsonb` }),
      ...(patch.status && {
        wakeAt: pauseMs === undefined ? null : sql`now() + ${pauseMs} * interval '1 ms'`,
      }),
      ...(ends && { endedAt: sql`now()` }),
    })
    .where((where) => where.and({ id, workspaceId })),
)

export async function updateTurn(tx: Sql, { id, workspaceId }: Ref, patch: TurnPatch): Promise<void> {
  const { evidence, status } = patch
  const ends = status !== undefined && hasEnded(status)
  await update(tx, { ...patch, id, workspaceId, evidence: evidence && toJson(evidence), ends })
}

/** Keeps a queued turn from starting for `ms`, but not for more than five times that since it was made. */
export async function delayTurnStart(tx: Sql, { id, workspaceId }: Ref, ms: number): Promise<void> {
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
  return turnsWithReplies(db)
    .where('turns.id', '=', id)
    .where('expired', '=', false)
    .where(within(reach))
    .executeTakeFirst()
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

/** A conversation and its open turns as of one moment. It must be the first that `unit` does. */
export async function readSnapshot(
  unit: SqlTransaction,
  reach: Reach,
  id: string,
): Promise<SnapshotRows | undefined> {
  if (!isUuid(id)) return undefined
  await readAtOneMoment(unit)
  const { db: tx } = unit
  const [conversation, openTurns] = await Promise.all([
    findConversation(tx, reach, id),
    tx
      .selectFrom('turns')
      .selectAll()
      .where((where) => where.and({ conversationId: id, endedAt: null }))
      .orderBy('firstSeq')
      .execute(),
  ])
  return conversation && { conversation, openTurns }
}
