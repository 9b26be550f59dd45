/**
 * What a node does with a delivery that it has claimed, whether it sends the delivery or streams its draft. Every
 * write is fenced by the claim's attempt number, and fails with `DeliveryLost` after a takeover.
 */
import type { Post } from '@turnkeep/contracts'
import { type ClaimedDelivery, type DeliveryPatch, updateDelivery } from '@turnkeep/db'
import { runTask, TaskFailed } from '@turnkeep/runtime'
import { Data, Effect } from 'effect'
import { z } from 'zod'
import { query, retryWhileUnavailable, type Store } from '../../core/database/store.ts'
import { callSurface, type DeliveryError, toDeliveryError } from './delivery-error.ts'
import type { DeliveryTarget } from './targets.ts'

const Parts = z.array(z.string()).min(1)
const SPLIT_DEADLINE_MS = 120_000

/** A confirmed claim is trusted for this long, which is less than it takes to declare a node dead. */
const MAX_CONFIRMATION_AGE_MS = 1500

/** For each delivery, the start time of the last write that found it still claimed by this node. */
const confirmedAt = new WeakMap<ClaimedDelivery, number>()

/** Another node has taken the delivery over. */
export class DeliveryLost extends Data.TaggedError('DeliveryLost') {}

/** Writes `patch` to the delivery's row, and applies it to `delivery` too. */
export const saveProgress: (
  delivery: ClaimedDelivery,
  patch: DeliveryPatch,
) => Effect.Effect<void, DeliveryLost, Store> = Effect.fnUntraced(function* (delivery, patch) {
  const begunAt = performance.now()
  if (!(yield* retryWhileUnavailable(query((db) => updateDelivery(db, delivery, patch)))))
    return yield* new DeliveryLost()
  Object.assign(delivery, patch)
  confirmedAt.set(delivery, begunAt)
})

/** Call this just before a post: a process that was frozen since its last write may have lost the delivery. */
export const confirmClaim: (delivery: ClaimedDelivery) => Effect.Effect<void, DeliveryLost, Store> =
  Effect.fnUntraced(function* (delivery) {
    while (
      performance.now() - (confirmedAt.get(delivery) ?? Number.NEGATIVE_INFINITY) >
      MAX_CONFIRMATION_AGE_MS
    )
      yield* saveProgress(delivery, { inDoubt: delivery.inDoubt })
  })

export function splitText(
  { workspaceId: workspace, line }: ClaimedDelivery,
  { surface }: DeliveryTarget,
  text: string,
): Effect.Effect<string[], DeliveryError> {
  return Effect.tryPromise({
    async try(signal) {
      const { dialect } = surface
      if (dialect) {
        // A delivery has no principal, so each conversation has a share.
        const owner = { workspace, principal: { kind: 'service', name: line, role: 'app' } } as const
        const options = { owner, deadlineMs: SPLIT_DEADLINE_MS, size: text.length, signal }
        return runTask('splitMarkdown', { markdown: text, dialect }, options)
      }
      const parts = Parts.safeParse(surface.split ? surface.split(text) : [text])
      if (parts.success) return parts.data
      throw new Error('The surface’s "split" must return a list of one or more texts.')
    },
    catch: (error) =>
      toDeliveryError(
        error instanceof TaskFailed
          ? `The text could not be split into messages, because ${error.message}.`
          : error,
      ),
  })
}

export function postOf(delivery: ClaimedDelivery, part: Pick<Post, 'key' | 'text'> & Partial<Post>): Post {
  const { address, kind, agent, conversationId, turnId, recipient, createdAt } = delivery
  const where = { address: address ?? undefined, ...(recipient && { recipient }) }
  return { ...where, kind, agent, conversationId, turnId, createdAt, part: 1, parts: 1, ...part }
}

/** Gives undefined instead of failing if the platform refuses the call permanently. */
export function unlessRefused<A, R>(
  call: Effect.Effect<A, DeliveryError, R>,
): Effect.Effect<A | undefined, DeliveryError, R> {
  return Effect.catch(call, (error) => (error.isFinal ? Effect.undefined : error))
}

/**
 * Removes the draft from the platform. If the platform refuses, the draft is marked as settled, so that it can be
 * edited into the final text.
 */
export const removeDraft: (
  delivery: ClaimedDelivery,
  target: DeliveryTarget,
) => Effect.Effect<void, DeliveryLost | DeliveryError, Store> = Effect.fnUntraced(function* (
  delivery,
  { surface, settings },
) {
  const { draft } = delivery
  if (!draft) return
  const { timeout } = settings.delivery
  const post = postOf(delivery, { key: draft.key, text: draft.text, draft: true })
  const id =
    draft.id ?? (yield* unlessRefused(callSurface(timeout, (signal) => surface.find(post, signal))))?.id
  if (id === undefined) return yield* saveProgress(delivery, { draft: null })
  const removal = callSurface(timeout, (signal) => surface.remove?.(id, post, signal))
  const isGone = yield* unlessRefused(Effect.as(removal, true))
  yield* saveProgress(delivery, { draft: isGone ? null : { ...draft, id, isSettled: true } })
})
