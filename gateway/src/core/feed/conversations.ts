import type { Conversation, Snapshot } from '@turnkeep/contracts'
import type { Sql } from '@turnkeep/db'
import {
  type ConversationRow,
  findConversation,
  readConversationWithOpenTurns,
  type SnapshotRows,
} from '@turnkeep/db'
import { Effect } from 'effect'
import type { Caller } from '../../access/caller.ts'
import { notFound } from '../../access/refusal.ts'
import { visibleTo } from '../../access/visibility.ts'
import { query, readAtOneMoment, type Store, type StoreError } from '../database/store.ts'
import { auditOpening } from './audit.ts'
import { toTurn } from './turns.ts'

export function toConversation(row: ConversationRow): Conversation {
  const { id, agent, surface, thread, parentId, audience, title, archived, lastSeq } = row
  const times = { createdAt: row.createdAt.toISOString(), updatedAt: row.updatedAt.toISOString() }
  return {
    id,
    workspace: row.workspaceId,
    agent,
    surface,
    thread,
    parentId,
    audience,
    title,
    archived,
    lastSeq,
    ...times,
  }
}

export function toSnapshot({ conversation, openTurns }: SnapshotRows): Snapshot {
  return {
    ...toConversation(conversation),
    openTurns: openTurns.map((turn) => toTurn({ ...turn, reply: null })),
  }
}

/** The conversation, if the caller may see it. */
export const openConversation = Effect.fnUntraced(function* (
  caller: Caller,
  id: string,
): Effect.fn.Return<ConversationRow, StoreError, Store> {
  const row = yield* query((db) => findConversation(db, visibleTo(caller, 'conversation'), id))
  if (!row) return yield* notFound('conversation', id)
  yield* auditOpening(caller, row)
  return row
})

export const openSnapshot = Effect.fnUntraced(function* (
  caller: Caller,
  id: string,
): Effect.fn.Return<SnapshotRows, StoreError, Store> {
  const rows = yield* readAtOneMoment((db) =>
    readConversationWithOpenTurns(db, visibleTo(caller, 'conversation'), id),
  )
  if (!rows) return yield* notFound('conversation', id)
  yield* auditOpening(caller, rows.conversation)
  return rows
})

/**
 * Like `openConversation` followed by `read`, but both see the database at one moment. Otherwise a handoff that
 * commits between the two could show the caller the words of an agent that its token does not reach.
 */
export const readInConversation = Effect.fnUntraced(function* <A>(
  caller: Caller,
  id: string,
  read: (db: Sql, conversation: ConversationRow) => Promise<A>,
): Effect.fn.Return<A, StoreError, Store> {
  const { conversation, result } = yield* readAtOneMoment(async (db) => {
    const conversation = await findConversation(db, visibleTo(caller, 'conversation'), id)
    if (!conversation) throw notFound('conversation', id)
    return { conversation, result: await read(db, conversation) }
  })
  yield* auditOpening(caller, conversation)
  return result
})
