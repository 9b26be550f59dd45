import type { Conversation, Snapshot } from '@turnkeep/contracts'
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
