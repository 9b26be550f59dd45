/**
 * A response is not stored apart: it is one message of a transcript, and what its turn said next. A turn that asks a
 * question has several, so an id names both the turn and the message.
 */
import { actsAs } from '@turnkeep/contracts'
import { findReplies, type MessageOfTurn, type StoredReply } from '@turnkeep/db'
import { Effect } from 'effect'
import type { Caller } from '../../access/caller.ts'
import { notFound } from '../../access/refusal.ts'
import { visibleTo } from '../../access/visibility.ts'
import type { Api } from '../../core/api/handler.ts'
import { query } from '../../core/database/store.ts'
import { auditOpening } from '../../core/feed/audit.ts'

/** `resp` names a response, and `msg` its one item of output. */
type Kind = 'resp' | 'msg'

const ID = /^(resp|msg)_([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})_([1-9]\d{0,8})$/

export const idOf = (kind: Kind, { turnId, seq }: MessageOfTurn): string => `${kind}_${turnId}_${seq}`

function parseId(kind: Kind, id: string): MessageOfTurn[] {
  const [, givenKind, turnId, seq] = ID.exec(id) ?? []
  return givenKind === kind && turnId ? [{ turnId, seq: Number(seq) }] : []
}

/** Whether a request with this `user` comes from whoever asked for the response. */
export function isFromAsker(caller: Caller, user: string | undefined, { principal }: StoredReply): boolean {
  if (user === undefined) return actsAs(caller.principal, principal)
  return principal.kind === 'person' && principal.issuer === caller.name && principal.user === user
}

/** By id, those that the caller may see. */
export const openResponses: (caller: Caller, kind: Kind, ids: string[]) => Api<Map<string, StoredReply>> =
  Effect.fnUntraced(function* (caller, kind, ids) {
    const wanted = [...new Set(ids)].flatMap((id) => parseId(kind, id))
    if (wanted.length === 0) return new Map()
    const found = yield* query((db) => findReplies(db, visibleTo(caller, 'conversation'), wanted))
    for (const { conversationId: id, workspaceId, audience } of found)
      yield* auditOpening(caller, { id, workspaceId, audience })
    return new Map(found.map((reply) => [idOf(kind, reply), reply]))
  })

export function openResponse(caller: Caller, id: string): Api<StoredReply> {
  return Effect.flatMap(openResponses(caller, 'resp', [id]), (found) => {
    const response = found.get(id)
    return response ? Effect.succeed(response) : notFound('response', id)
  })
}
