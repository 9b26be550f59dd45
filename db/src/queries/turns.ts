import { hasEnded, type List, mapList } from '@turnkeep/contracts'
import { type Insertable, type SelectQueryBuilder, sql } from 'kysely'
import type { Writer } from '../sql.ts'
import { compiled, compiledWrite, write } from '../sql.ts'
import type { StoredAuthority, TurnTerms } from '../stored-authority.ts'
import { decodeTerms, encodeTerms } from '../stored-authority.ts'
import { isUuid, type Ref, type Row, type Sql, type Tables } from '../tables.ts'
import { toJson } from '../values.ts'
import type { Visibility } from '../visibility.ts'
import { visibleRows } from '../visibility.ts'
import { type ConversationRow, findConversation } from './conversations.ts'
import { type Paging, page } from './page.ts'

export type TurnRow = Omit<Row<'turns'>, keyof StoredAuthority> & TurnTerms

type NewTurn = Omit<Insertable<Tables['turns']>, keyof StoredAuthority> & TurnTerms

/** The database's clock sets the times. `pauseMs` is how long a pause that begins here lasts. */
export type TurnPatch = Partial<
  Omit<TurnRow, 'id' | 'workspaceId' | 'conversationId' | 'wakeAt' | 'endedAt' | keyof TurnTerms>
> & { pauseMs?: number }

const insert = compiledWrite((tx, turn: Insertable<Tables['turns']>) => tx.insertInto('turns').values(turn))

export async function insertTurn(tx: Writer, turn: NewTurn): Promise<void> {
  await insert(tx, encodeTerms(turn))
}

const lock = compiled((tx, turn: Ref) =>
  tx
    .selectFrom('turns')
    .selectAll()
    .where((where) => where.and(turn))
    .forNoKeyUpdate(),
)

export async function findLineage(
  db: Sql,
  { id, workspaceId }: Ref,
): Promise<TurnRow['lineage'] | undefined> {
  const row = await db
    .selectFrom('turns')
    .select(['principal', 'tokenId', 'mandate'])
    .where('id', '=', id)
    .where('workspaceId', '=', workspaceId)
    .executeTakeFirst()
  return row && decodeTerms(row).lineage
}

export async function lockTurn(tx: Sql, { id, workspaceId }: Ref): Promise<TurnRow | undefined> {
  return (await lock(tx, { id, workspaceId })).map(decodeTerms)[0]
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
export async function lockOpenTurns(tx: Sql, { id, workspaceId }: Ref, limit?: number): Promise<TurnRow[]> {
  return (await lockOpen(tx, { id, workspaceId, limit })).map(decodeTerms)
}

type Update = Ref & Omit<TurnPatch, 'evidence'> & { evidence: string | undefined; ends: boolean }

const update = compiledWrite((tx, { id, workspaceId, pauseMs, evidence, ends, ...patch }: Update) =>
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

/** For a turn that has ended. Its action keeps the call's input, with sensitive values masked. */
export async function forgetGivenInput(tx: Writer, { id, workspaceId }: Ref): Promise<void> {
  await write(tx, (db) =>
    db
      .updateTable('turns')
      .set({ mandate: sql`jsonb_set(mandate #- '{call,sensitive}', '{call,input}', '{}')` })
      .where((where) => where.and({ id, workspaceId })),
  )
}

export async function updateTurn(tx: Writer, { id, workspaceId }: Ref, patch: TurnPatch): Promise<void> {
  const { evidence, status } = patch
  const ends = status !== undefined && hasEnded(status)
  await update(tx, { ...patch, id, workspaceId, evidence: evidence && toJson(evidence), ends })
}

/** Keeps a queued turn from starting for `ms`, but for no longer than `5 * ms` after its creation. */
export async function delayTurnStart(tx: Writer, { id, workspaceId }: Ref, ms: number): Promise<void> {
  const pause = sql`${ms} * interval '1 ms'`
  await write(tx, (db) =>
    db
      .updateTable('turns')
      .set({ heldUntil: sql`least(now() + ${pause}, created_at + 5 * ${pause})` })
      .where((where) => where.and({ id, workspaceId })),
  )
}

/** The route of the turn that began a conversation. */
export async function firstRouteOf(db: Sql, { id, workspaceId }: Ref): Promise<TurnRow['route'] | undefined> {
  const query = db
    .selectFrom('turns')
    .select('route')
    .where((where) => where.and({ conversationId: id, workspaceId }))
  return (await query.orderBy('firstSeq').limit(1).executeTakeFirst())?.route
}

type ReplyColumns = Pick<ConversationRow, 'audience'> & {
  reply: string | null
  childNeedsApproval: boolean
  childNeedsConnection: boolean
}
export type TurnWithReply = TurnRow & ReplyColumns

function turnsWithReplies(
  db: Sql,
): SelectQueryBuilder<Tables, 'turns' | 'conversations', Row<'turns'> & ReplyColumns> {
  const reply = sql<string | null>`(
    select data->>'text' from turnkeep.events where conversation_id = turns.conversation_id and seq = turns.reply_seq)`
  const childNeedsApproval = sql<boolean>`case when turns.waiting_for = 'child' then exists (
    select from turnkeep.approvals where workspace_id = turns.workspace_id and status = 'pending' and turns.id = any(ancestors)
  ) else false end`
  const childNeedsConnection = sql<boolean>`case when turns.waiting_for = 'child' then exists (
    select from turnkeep.connection_requests
    where workspace_id = turns.workspace_id and expires_at is not null and turns.id = any(ancestors)
  ) else false end`
  return db
    .selectFrom('turns')
    .innerJoin('conversations', 'conversations.id', 'turns.conversationId')
    .selectAll('turns')
    .select([
      'conversations.audience',
      reply.as('reply'),
      childNeedsApproval.as('childNeedsApproval'),
      childNeedsConnection.as('childNeedsConnection'),
    ])
}

export async function findTurn(
  db: Sql,
  visibility: Visibility,
  id: string,
): Promise<TurnWithReply | undefined> {
  if (!isUuid(id)) return undefined
  const row = await turnsWithReplies(db)
    .where('turns.id', '=', id)
    .where('expired', '=', false)
    .where(visibleRows(visibility, 'conversations'))
    .executeTakeFirst()
  return row && decodeTerms(row)
}

export function listTurns(db: Sql, conversation: Ref, paging: Paging): Promise<List<TurnWithReply>> {
  const query = turnsWithReplies(db)
    .where('turns.conversationId', '=', conversation.id)
    .where('turns.workspaceId', '=', conversation.workspaceId)
  return page(query, ['turns', 'firstSeq'], paging).then(mapList(decodeTerms))
}

/** Like `lockOpenTurns`, without the locks. */
export async function readOpenTurns(db: Sql, conversationId: string): Promise<TurnRow[]> {
  const rows = await db
    .selectFrom('turns')
    .selectAll()
    .where((where) => where.and({ conversationId, endedAt: null }))
    .orderBy('firstSeq')
    .execute()
  return rows.map(decodeTerms)
}

/** The conversation's latest turn that a runtime has claimed. A command's turn is never claimed, unless it is `/compact`. */
export async function findLastStartedTurn(
  db: Sql,
  { id: conversationId, workspaceId }: Ref,
): Promise<TurnRow | undefined> {
  const row = await db
    .selectFrom('turns')
    .selectAll()
    .where((where) => where.and({ conversationId, workspaceId, purpose: 'reply' }))
    .where('attempt', '>', 0)
    .orderBy('firstSeq', 'desc')
    .limit(1)
    .executeTakeFirst()
  return row && decodeTerms(row)
}

export interface SnapshotRows {
  conversation: ConversationRow
  openTurns: TurnRow[]
}

/** A conversation and its open turns as of one moment. `db` must read at one moment, as it does in `readAtOneMoment`. */
export async function readConversationWithOpenTurns(
  db: Sql,
  visibility: Visibility,
  id: string,
): Promise<SnapshotRows | undefined> {
  if (!isUuid(id)) return undefined

  const [conversation, openTurns] = await Promise.all([
    findConversation(db, visibility, id),
    readOpenTurns(db, id),
  ])
  return conversation && { conversation, openTurns }
}
