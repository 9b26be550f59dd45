import { mayControl } from '@turnkeep/contracts'
import { listTurns, type TurnWithReply } from '@turnkeep/db'
import { Effect } from 'effect'
import { type Caller, speaksFor } from '../../access/caller.ts'
import { refuse } from '../../access/refusal.ts'
import { auditOpening } from '../../core/api/audit.ts'
import { type Api, type Handlers, mapList, whileAuthorized } from '../../core/api/handler.ts'
import { query, transaction } from '../../core/database/store.ts'
import { openConversation } from '../../core/feed/conversations.ts'
import { awaitRest, readTurn, toTurn } from '../../core/feed/turns.ts'
import { changeTurn } from '../../core/turns/locked-conversation.ts'
import { retryTurn } from './retry.ts'

export function openTurn(caller: Caller, id: string): Api<TurnWithReply> {
  return Effect.tap(readTurn(caller, id), (turn) =>
    auditOpening(caller, { ...turn, id: turn.conversationId }),
  )
}

/** An application can speak as any of its users, so it can also stop their turns. */
function mayCancel(caller: Caller, { principal }: TurnWithReply): boolean {
  return mayControl(caller.principal, principal) || speaksFor(caller, principal)
}

export const turnHandlers: Handlers<'turns.get' | 'turns.list' | 'turns.cancel' | 'turns.retry'> = {
  'turns.get': Effect.fnUntraced(function* (caller, { id, wait }) {
    const now = openTurn(caller, id)
    if (wait === 0) return toTurn(yield* now)
    const rested = whileAuthorized(caller, awaitRest(caller, id, now))
    return toTurn(yield* Effect.timeoutOrElse(rested, { duration: wait * 1000, orElse: () => now }))
  }),

  'turns.list': Effect.fnUntraced(function* (caller, { id, ...paging }) {
    const conversation = yield* openConversation(caller, id)
    return mapList(toTurn)(yield* query((db) => listTurns(db, conversation, paging)))
  }),

  'turns.cancel': Effect.fnUntraced(function* (caller, { id }) {
    const seen = yield* openTurn(caller, id)
    if (!mayCancel(caller, seen)) {
      return yield* refuse('forbidden', 'Only whoever asked for a turn, or an operator, can cancel it.')
    }
    const cause = { type: 'cancelled', reason: 'requested', by: caller.principal } as const
    yield* transaction((tx) => changeTurn(tx, seen, (conversation, turn) => conversation.move(turn, cause)))
    return toTurn(yield* readTurn(caller, id))
  }),

  'turns.retry': retryTurn,
}
