/**
 * A client cancels a request by its JSON-RPC id, and that news can reach another gateway than the request did. So the id
 * of the request's message begins with a hash of the session and the request's id, by which any node finds the turn.
 */
import { randomUUID } from 'node:crypto'
import { findOpenTurnOfMessage, hashJson } from '@turnkeep/db'
import { Effect } from 'effect'
import { type Caller, workspaceOf } from '../../access/caller.ts'
import type { Api } from '../../core/api/handler.ts'
import { query } from '../../core/database/store.ts'
import { sourceNameOf } from '../messages/send.ts'
import { cancelTurn } from '../turns/cancel.ts'

type RequestId = string | number

const prefixOf = (session: string, requestId: RequestId): string => `mcp:${hashJson([session, requestId])}:`

/** It ends at random, because a client that takes up its session again may count its requests from the start. */
export function messageIdFor(session: string | undefined, requestId: RequestId): string | undefined {
  return session ? prefixOf(session, requestId) + randomUUID() : undefined
}

/** Does nothing if the request sent no message, or if its turn has ended. */
export const cancelRequest: (caller: Caller, session: string, requestId: RequestId) => Api<void> =
  Effect.fnUntraced(function* (caller, session, requestId) {
    const search = {
      workspaceId: workspaceOf(caller),
      source: sourceNameOf(caller.principal),
      idPrefix: prefixOf(session, requestId),
    }
    const turnId = yield* query((db) => findOpenTurnOfMessage(db, search))
    if (turnId) yield* cancelTurn(caller, turnId)
  })
