/**
 * Sends one claimed delivery to its surface, so that each part is posted once and in order.
 *
 * A part's receipt is stored before the next part is sent, so a retry goes on where the last try stopped. If a try
 * ends without a clear answer (a time-out, a crash), the delivery is "in doubt": the next try searches the platform
 * for the part, and sends it only if it is not there. A delivery that cannot be sent becomes a dead letter, and
 * raises an alert.
 */
import { DeliverySettings, type Post, type PostReceipt, quote } from '@turnkeep/contracts'
import { type ClaimedDelivery, raiseAlert, readDelivery, updateDelivery } from '@turnkeep/db'
import { redact } from '@turnkeep/runtime'
import { Effect, Exit } from 'effect'
import { query, retryWhileUnavailable, transaction } from '../../core/database/store.ts'
import type { NodeServices } from '../../core/node/node.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { withoutConnectLinks } from '../connections/invitation.ts'
import { Telemetry } from '../telemetry/telemetry.ts'
import { addressedGroup, queueCardsForMembers } from './approval-cards.ts'
import { confirmClaim, removeDraft, saveProgress, unlessRefused } from './claimed-delivery.ts'
import { reportUndeliveredLink } from './connection-asks.ts'
import { buildConnectionPost } from './connection-posts.ts'
import { callSurface, DeliveryError, decideRetry, expiryMessage } from './delivery-error.ts'
import { buildPost, splitDelivery } from './parts.ts'
import type { DeliveryTarget } from './targets.ts'

const MAX_ERROR_CHARS = 500

const permanentError = (reason: string): DeliveryError => new DeliveryError({ reason, isRefusal: true })

/** Edits the streamed draft into the first part. Undefined if there is no draft to edit: the part must be sent. */
const finishDraft = Effect.fnUntraced(function* (
  delivery: ClaimedDelivery,
  target: DeliveryTarget,
  post: Post,
) {
  const id = delivery.draft?.id
  if (id === undefined) return undefined
  const edit = callSurface(target.settings.delivery.timeout, (signal) =>
    target.surface.edit?.(id, post, signal),
  )
  if (yield* unlessRefused(Effect.as(edit, true))) return { id }
  yield* removeDraft(delivery, target)
  yield* saveProgress(delivery, { draft: null })
  return undefined
})

/** Posts one part, unless an earlier try already has. Returns the platform's receipt. */
const postOnce = Effect.fnUntraced(function* (delivery: ClaimedDelivery, target: DeliveryTarget, post: Post) {
  const { surface } = target
  const { delivery: settings } = target.settings
  if (delivery.inDoubt && !delivery.draft) {
    const found = yield* callSurface(settings.timeout, (signal) => surface.find(post, signal))
    // A retried dead letter's card may have been posted after all, and missed the edit that closed it.
    if (found && post.approval && post.approval.status !== 'pending')
      yield* callSurface(settings.timeout, (signal) => surface.edit?.(found.id, post, signal))
    if (found) return found
    // This write also checks that the claim still stands, as the search may have taken long.
    yield* saveProgress(delivery, { inDoubt: false })
  }
  if (delivery.ageMs >= settings.expires) return yield* permanentError(expiryMessage(settings))
  if (delivery.failures >= settings.tries)
    return yield* permanentError('The process that was sending it died.')
  const send = callSurface(settings.timeout, (signal) => surface.send(post, signal)).pipe(
    Effect.tapError(({ isRefusal }) => Effect.sync(() => Object.assign(delivery, { inDoubt: !isRefusal }))),
  )
  return (yield* finishDraft(delivery, target, post)) ?? (yield* Effect.andThen(confirmClaim(delivery), send))
})

/** Posts the parts that have no receipt yet: the text, and then the files. */
const sendParts = Effect.fnUntraced(function* (delivery: ClaimedDelivery, target: DeliveryTarget) {
  // An edit of the draft may still be in flight and would overwrite the final text, so the draft is removed.
  if (delivery.draft && !delivery.draft.isSettled) yield* removeDraft(delivery, target)
  if (delivery.parts === null) yield* saveProgress(delivery, yield* splitDelivery(delivery, target))
  const count = (delivery.parts?.length ?? 0) + delivery.files.length
  for (let index = delivery.receipts.length; index < count; index++) {
    // A surface written in plain JavaScript may return nothing although it has posted.
    const receipt: PostReceipt | undefined = yield* postOnce(
      delivery,
      target,
      yield* buildPost(delivery, index),
    )
    yield* saveProgress(delivery, {
      receipts: [...delivery.receipts, String(receipt?.id ?? '')],
      draft: null,
      // `inDoubt` is still set only if the search found this part. The next part may then be there too.
      inDoubt: delivery.inDoubt && !delivery.draft && index < count - 1,
      failures: 0,
      error: null,
      ...(index === count - 1 && { status: 'delivered', text: '', parts: null }),
    })
  }
})

/**
 * Updates the card of an approval that has changed. A card that was never posted needs no edit: if it is retried, it
 * shows the approval's status at that time.
 */
const editCard = Effect.fnUntraced(function* (
  delivery: ClaimedDelivery,
  target: DeliveryTarget,
  cardId: string,
) {
  const { surface, settings } = target
  const card = yield* retryWhileUnavailable(query((db) => readDelivery(db, { ...delivery, id: cardId })))
  const id = card?.receipts[0]
  if (!id || !surface.edit) return yield* saveProgress(delivery, { status: 'void' })
  const post = yield* buildPost({ ...delivery, ...card, parts: null }, 0)
  yield* callSurface(settings.delivery.timeout, (signal) => surface.edit?.(id, post, signal))
  yield* saveProgress(delivery, { status: 'delivered', receipts: [id], failures: 0, error: null })
})

/** Its text is not split into stored parts, since those would hold the link. */
const sendLink = Effect.fnUntraced(function* (delivery: ClaimedDelivery, target: DeliveryTarget) {
  const post = yield* buildConnectionPost(delivery, target)
  if (!post) return yield* saveProgress(delivery, { status: 'void' })
  const receipt: PostReceipt | undefined = yield* postOnce(delivery, target, post)
  const receipts = [String(receipt?.id ?? '')]
  yield* saveProgress(delivery, { status: 'delivered', receipts, inDoubt: false, failures: 0, error: null })
})

/** Replaces a delivery to a group with one delivery for each member. */
const sendToGroup = Effect.fnUntraced(function* (
  delivery: ClaimedDelivery,
  target: DeliveryTarget,
  group: string,
) {
  const { surface, settings } = target
  const users = yield* callSurface(settings.delivery.timeout, (signal) => surface.members?.(group, signal))
  if (!users) return yield* permanentError('This surface cannot list the members of a group.')
  const problem = yield* retryWhileUnavailable(transaction((tx) => queueCardsForMembers(tx, delivery, users)))
  yield* problem ? permanentError(problem) : saveProgress(delivery, { status: 'void', text: '' })
})

/** Schedules a retry and returns the milliseconds until it, or makes the delivery a dead letter. */
const recordFailure = Effect.fnUntraced(function* (
  delivery: ClaimedDelivery,
  failure: DeliveryError,
  settings: DeliverySettings,
) {
  const { id, workspaceId, conversationId, turnId, key, surface, inDoubt } = delivery
  const decision = decideRetry(failure, delivery, settings)
  const error = redact(withoutConnectLinks(decision.error), (yield* ActiveConfig).secrets).slice(
    0,
    MAX_ERROR_CHARS,
  )
  const isDead = 'status' in decision
  const detail = `A delivery to ${quote(surface)} was given up. See why with "turnkeep deliveries list --status dead".`
  const record = transaction(async (tx) => {
    const isStillClaimed = await updateDelivery(tx.db, delivery, { ...decision, error, inDoubt })
    if (!isStillClaimed || !isDead) return
    await raiseAlert(tx.db, { workspaceId, kind: 'dead_letter', target: id, detail })
    if (delivery.kind === 'connection' && conversationId && turnId)
      await reportUndeliveredLink.send(tx, workspaceId, {
        conversationId,
        turnId,
        source: delivery.text,
        key,
      })
  })
  yield* retryWhileUnavailable(record)
  yield* Effect.logWarning(isDead ? 'A delivery was given up' : 'A delivery has to wait', {
    id,
    surface,
    error,
  })
  return isDead ? undefined : decision.waitMs
})

const sendByKind = Effect.fnUntraced(function* (
  delivery: ClaimedDelivery,
  target: DeliveryTarget | undefined,
) {
  // Not a refusal, so it is retried: during a config rollout, another gateway may have this surface.
  if (!target)
    return yield* new DeliveryError({
      reason: `No surface is named ${quote(delivery.surface)}.`,
      isRefusal: false,
    })
  if (delivery.edits !== null) return yield* editCard(delivery, target, delivery.edits)
  if (delivery.kind === 'connection') return yield* sendLink(delivery, target)
  const group = addressedGroup(delivery)
  return yield* group === undefined ? sendParts(delivery, target) : sendToGroup(delivery, target, group)
})

/** Tries the delivery once. Returns the milliseconds until the next try, or undefined if none is needed. */
export function deliver(
  delivery: ClaimedDelivery,
  target: DeliveryTarget | undefined,
): Effect.Effect<number | undefined, never, NodeServices> {
  const startedAt = performance.now()
  return sendByKind(delivery, target).pipe(
    Effect.onExit((exit) =>
      Telemetry.use(
        (recorder) =>
          recorder?.delivery(delivery, startedAt, Exit.isSuccess(exit) ? 'ok' : 'failed') ?? Effect.void,
      ),
    ),
    Effect.as(undefined),
    Effect.catchTags({
      DeliveryLost: () => Effect.undefined,
      DeliveryError: (failure) =>
        recordFailure(delivery, failure, target?.settings.delivery ?? DeliverySettings.parse({})),
    }),
  )
}
