/**
 * A token is checked when a request begins. This watch ends streams, sockets and waiting requests whose token or
 * session ends later. A revocation sends a hint, and polling catches expiry and lost hints.
 */

import {
  liveSessionIds,
  removeExpiredSessions,
  removeExpiredTickets,
  type Sql,
  validTokensAmong,
} from '@turnkeep/db'
import { Context, Effect, Latch, Layer } from 'effect'
import type { Caller } from '../../access/caller.ts'
import { type Refusal, refuse } from '../../access/refusal.ts'
import { hasSignInLapsed } from '../../access/sign-in-identity.ts'
import { query } from '../database/store.ts'
import { Hints } from '../hints/hints.ts'
import type { NodeServices } from '../node/node.ts'
import { ActiveConfig } from '../node/node.ts'
import { every } from '../node/worker.ts'

const CHECK_MS = 1000
const SWEEP_MS = 60_000

const watch = Effect.gen(function* () {
  const [hints, active] = [yield* Hints, yield* ActiveConfig]
  const watched = new Set<{ caller: Caller }>()

  const check = Effect.fnUntraced(function* (
    key: 'tokenId' | 'sessionId',
    stillValid: (db: Sql, ids: string[]) => Promise<string[]>,
  ) {
    const ids = [...new Set([...watched].flatMap(({ caller }) => caller[key] ?? []))]
    if (ids.length === 0) return
    const valid = new Set(yield* query((db) => stillValid(db, ids)))
    for (const id of ids) if (!valid.has(id)) hints.deliver({ kind: 'revoked', key: id })
  })
  async function validTokenIds(db: Sql, ids: string[]): Promise<string[]> {
    const tokens = await validTokensAmong(db, ids)
    return tokens.filter((token) => !hasSignInLapsed(token, active.config)).map(({ id }) => id)
  }
  const checkAll = Effect.all([check('tokenId', validTokenIds), check('sessionId', liveSessionIds)])
  yield* every(
    CHECK_MS,
    'Checking who is signed in',
    Effect.suspend(() => (watched.size > 0 ? checkAll : Effect.void)),
  )
  yield* every(SWEEP_MS, 'Removing tickets', query(removeExpiredTickets))
  yield* every(SWEEP_MS, 'Removing sessions', query(removeExpiredSessions))

  const untilLost = Effect.fnUntraced(function* (caller: Caller) {
    const { tokenId, sessionId } = caller
    const lost = Latch.makeUnsafe()
    const entry = { caller }
    watched.add(entry)
    yield* Effect.addFinalizer(() => Effect.sync(() => watched.delete(entry)))
    for (const id of [tokenId, sessionId]) if (id) yield* hints.listen('revoked', id, () => lost.openUnsafe())
    yield* lost.await
    const detail = sessionId
      ? 'The session has ended. Sign in again.'
      : 'The token was revoked or has expired. Ask an admin for a new one.'
    return yield* refuse('unauthorized', detail)
  }, Effect.scoped)
  return { untilLost }
})

export class RevocationWatch extends Context.Service<
  RevocationWatch,
  { untilLost(caller: Caller): Effect.Effect<never, Refusal> }
>()('turnkeep/RevocationWatch') {
  static readonly layer: Layer.Layer<RevocationWatch, never, NodeServices> = Layer.effect(
    RevocationWatch,
    watch,
  )
}
