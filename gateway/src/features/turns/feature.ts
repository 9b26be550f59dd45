import { mapList } from '@turnkeep/contracts'
import { listTurns } from '@turnkeep/db'
import { Effect } from 'effect'
import { type Handlers, whileAuthorized } from '../../core/api/handler.ts'
import type { Feature } from '../../core/feature.ts'
import { readInConversation } from '../../core/feed/conversations.ts'
import { awaitRest, openTurn, readTurn, toTurn } from '../../core/feed/turns.ts'
import { cancelTurn } from './cancel.ts'
import { retryTurn } from './retry.ts'

const turnHandlers: Handlers<'turns.get' | 'turns.list' | 'turns.cancel' | 'turns.retry'> = {
  'turns.get': Effect.fnUntraced(function* (caller, { id, wait }) {
    const readNow = openTurn(caller, id)
    if (wait === 0) return toTurn(yield* readNow)
    const readWhenAtRest = whileAuthorized(caller, awaitRest(caller, id, readNow))
    return toTurn(
      yield* Effect.timeoutOrElse(readWhenAtRest, { duration: wait * 1000, orElse: () => readNow }),
    )
  }),

  'turns.list': (caller, { id, ...paging }) =>
    readInConversation(caller, id, (db, conversation) =>
      listTurns(db, conversation, paging).then(mapList(toTurn)),
    ),

  'turns.cancel': Effect.fnUntraced(function* (caller, { id }) {
    yield* cancelTurn(caller, id)
    return toTurn(yield* readTurn(caller, id))
  }),

  'turns.retry': retryTurn,
}

/** Reads, cancels and retries turns. */
export const turnsFeature: Feature<keyof typeof turnHandlers> = {
  handlers: turnHandlers,
}
