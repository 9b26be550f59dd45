/** What the holder of a delivery does, whether it sends it or shows its draft. */
import type { Post } from '@turnkeep/contracts'
import { type ClaimedDelivery, type DeliveryPatch, updateDelivery } from '@turnkeep/db'
import { Data, Effect } from 'effect'
import { z } from 'zod'
import { query, retryWhileUnavailable, type Store } from '../../core/database/store.ts'
import { callSurface, type DeliveryError, toDeliveryError } from './delivery-error.ts'
import type { DeliveryTarget } from './targets.ts'

const Parts = z.array(z.string()).min(1)

/** Less than it takes to declare a node dead. */
const PERMIT_LIFE_MS = 1500

/** When the last write that found the delivery still held was begun. */
const confirmedAt = new WeakMap<ClaimedDelivery, number>()

/** Another node has taken the delivery over. */
export class DeliveryLost extends Data.TaggedError('Lost') {}

/** Writes progress, and keeps `held` as the row is. */
export const save: (held: ClaimedDelivery, patch: DeliveryPatch) => Effect.Effect<void, DeliveryLost, Store> =
  Effect.fnUntraced(function* (held, patch) {
    const begunAt = performance.now()
    if (!(yield* retryWhileUnavailable(query((db) => updateDelivery(db, held, patch)))))
      return yield* new DeliveryLost()
    Object.assign(held, patch)
    confirmedAt.set(held, begunAt)
  })

/** For just before a post. A process that was frozen since its last write may have lost the delivery. */
export const confirmHeld: (held: ClaimedDelivery) => Effect.Effect<void, DeliveryLost, Store> =
  Effect.fnUntraced(function* (held) {
    while (performance.now() - (confirmedAt.get(held) ?? Number.NEGATIVE_INFINITY) > PERMIT_LIFE_MS)
      yield* save(held, { inDoubt: held.inDoubt })
  })

export function split({ surface }: DeliveryTarget, text: string): Effect.Effect<string[], DeliveryError> {
  return Effect.try({
    try() {
      const parts = Parts.safeParse(surface.split ? surface.split(text) : [text])
      if (parts.success) return parts.data
      throw new Error('The surface’s "split" must return a list of one or more texts.')
    },
    catch: toDeliveryError,
  })
}

export function postOf(held: ClaimedDelivery, part: Pick<Post, 'key' | 'text'> & Partial<Post>): Post {
  const { address, kind, agent, conversationId, turnId, recipient, createdAt } = held
  const where = { address: address ?? undefined, ...(recipient && { recipient }) }
  return { ...where, kind, agent, conversationId, turnId, createdAt, part: 1, parts: 1, ...part }
}

/** Undefined for a call that the platform refuses for good. */
export function unlessRefused<A, R>(
  call: Effect.Effect<A, DeliveryError, R>,
): Effect.Effect<A | undefined, DeliveryError, R> {
  return Effect.catch(call, (failure) => (failure.isFinal ? Effect.undefined : failure))
}

/** Takes the draft off the platform. One that the platform will not remove stays, settled, to be edited. */
export const withdraw: (
  held: ClaimedDelivery,
  target: DeliveryTarget,
) => Effect.Effect<void, DeliveryLost | DeliveryError, Store> = Effect.fnUntraced(function* (
  held,
  { surface, settings },
) {
  const { draft } = held
  if (!draft) return
  const { timeout } = settings.delivery
  const post = postOf(held, { key: draft.key, text: draft.text, draft: true })
  const id =
    draft.id ?? (yield* unlessRefused(callSurface(timeout, (signal) => surface.find(post, signal))))?.id
  if (id === undefined) return yield* save(held, { draft: null })
  const removal = callSurface(timeout, (signal) => surface.remove?.(id, post, signal))
  const isGone = yield* unlessRefused(Effect.as(removal, true))
  yield* save(held, { draft: isGone ? null : { ...draft, id, isSettled: true } })
})
