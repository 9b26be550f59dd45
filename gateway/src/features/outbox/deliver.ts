/** Sends one claimed delivery, part by part. A part that may have been posted is looked for before it is sent. */
import { DeliverySettings, type Post, type PostReceipt, quote } from '@turnkeep/contracts'
import { type ClaimedDelivery, raiseAlert, readDelivery, updateDelivery } from '@turnkeep/db'
import { redact } from '@turnkeep/runtime'
import { Effect, Exit } from 'effect'
import { query, retryWhileUnavailable, transaction } from '../../core/database/store.ts'
import type { NodeServices } from '../../core/node/node.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { Telemetry } from '../telemetry/telemetry.ts'
import { groupAt, postToMembers } from './approval-cards.ts'
import { confirmHeld, save, unlessRefused, withdraw } from './claimed-delivery.ts'
import { callSurface, DeliveryError, expiry, judge } from './delivery-error.ts'
import { partsOf, postAt } from './parts.ts'
import type { DeliveryTarget } from './targets.ts'

const LONGEST_ERROR = 500

const giveUp = (reason: string): DeliveryError => new DeliveryError({ reason, isRefusal: true })

/** Makes the draft the first part. Undefined if it is gone, so that the part has to be sent. */
const finishDraft = Effect.fnUntraced(function* (held: ClaimedDelivery, target: DeliveryTarget, post: Post) {
  const id = held.draft?.id
  if (id === undefined) return undefined
  const edit = callSurface(target.settings.delivery.timeout, (signal) =>
    target.surface.edit?.(id, post, signal),
  )
  if (yield* unlessRefused(Effect.as(edit, true))) return { id }
  yield* withdraw(held, target)
  yield* save(held, { draft: null })
  return undefined
})

const postOnce = Effect.fnUntraced(function* (held: ClaimedDelivery, target: DeliveryTarget, post: Post) {
  const { surface } = target
  const { delivery: settings } = target.settings
  if (held.inDoubt && !held.draft) {
    const found = yield* callSurface(settings.timeout, (signal) => surface.find(post, signal))
    // A dead letter's card may have been up all the while, and missed its edit.
    if (found && post.approval && post.approval.status !== 'pending')
      yield* callSurface(settings.timeout, (signal) => surface.edit?.(found.id, post, signal))
    if (found) return found
    // This also checks the fence, as the search may have taken long.
    yield* save(held, { inDoubt: false })
  }
  if (held.ageMs >= settings.expires) return yield* giveUp(expiry(settings))
  if (held.failures >= settings.tries) return yield* giveUp('The process that was sending it died.')
  const send = callSurface(settings.timeout, (signal) => surface.send(post, signal)).pipe(
    Effect.tapError(({ isRefusal }) => Effect.sync(() => Object.assign(held, { inDoubt: !isRefusal }))),
  )
  return (yield* finishDraft(held, target, post)) ?? (yield* Effect.andThen(confirmHeld(held), send))
})

const sendParts = Effect.fnUntraced(function* (held: ClaimedDelivery, target: DeliveryTarget) {
  // An edit that is still on its way would overwrite the final text.
  if (held.draft && !held.draft.isSettled) yield* withdraw(held, target)
  if (held.parts === null) yield* save(held, yield* partsOf(held, target))
  const count = (held.parts?.length ?? 0) + held.files.length
  for (let index = held.receipts.length; index < count; index++) {
    // A module in plain JavaScript may return nothing, and has posted all the same.
    const receipt: PostReceipt | undefined = yield* postOnce(held, target, yield* postAt(held, index))
    yield* save(held, {
      receipts: [...held.receipts, String(receipt?.id ?? '')],
      draft: null,
      // It is still in doubt only if this part was found, and then the next may be there too.
      inDoubt: held.inDoubt && !held.draft && index < count - 1,
      failures: 0,
      error: null,
      ...(index === count - 1 && { status: 'delivered', text: '', parts: null }),
    })
  }
})

/** A card that was never posted needs no edit: if it is retried, it shows the approval as it is then. */
const editCard = Effect.fnUntraced(function* (held: ClaimedDelivery, target: DeliveryTarget, cardId: string) {
  const { surface, settings } = target
  const card = yield* retryWhileUnavailable(query((db) => readDelivery(db, { ...held, id: cardId })))
  const id = card?.receipts[0]
  if (!id || !surface.edit) return yield* save(held, { status: 'void' })
  const post = yield* postAt({ ...held, ...card, parts: null }, 0)
  yield* callSurface(settings.delivery.timeout, (signal) => surface.edit?.(id, post, signal))
  yield* save(held, { status: 'delivered', receipts: [id], failures: 0, error: null })
})

const sendToGroup = Effect.fnUntraced(function* (
  held: ClaimedDelivery,
  target: DeliveryTarget,
  group: string,
) {
  const { surface, settings } = target
  const users = yield* callSurface(settings.delivery.timeout, (signal) => surface.members?.(group, signal))
  if (!users) return yield* giveUp('This surface cannot list the members of a group.')
  const problem = yield* retryWhileUnavailable(transaction((tx) => postToMembers(tx, held, users)))
  yield* problem ? giveUp(problem) : save(held, { status: 'void', text: '' })
})

const putOff = Effect.fnUntraced(function* (
  held: ClaimedDelivery,
  failure: DeliveryError,
  settings: DeliverySettings,
) {
  const { id, workspaceId, surface, inDoubt } = held
  const verdict = judge(failure, held, settings)
  const error = redact(verdict.error, (yield* ActiveConfig).secrets).slice(0, LONGEST_ERROR)
  const isDead = 'status' in verdict
  const detail = `A delivery to ${quote(surface)} was given up. See why with "turnkeep deliveries list --status dead".`
  const record = transaction(async ({ db }) => {
    const isHeld = await updateDelivery(db, held, { ...verdict, error, inDoubt })
    if (isHeld && isDead) await raiseAlert(db, { workspaceId, kind: 'dead_letter', target: id, detail })
  })
  yield* retryWhileUnavailable(record)
  yield* Effect.logWarning(isDead ? 'A delivery was given up' : 'A delivery has to wait', {
    id,
    surface,
    error,
  })
  return isDead ? undefined : verdict.waitMs
})

const attempt = Effect.fnUntraced(function* (held: ClaimedDelivery, target: DeliveryTarget | undefined) {
  // Not final: while a new config is rolled out, another gateway may have it.
  if (!target)
    return yield* new DeliveryError({
      reason: `No surface is named ${quote(held.surface)}.`,
      isRefusal: false,
    })
  if (held.edits !== null) return yield* editCard(held, target, held.edits)
  const group = groupAt(held)
  return yield* group === undefined ? sendParts(held, target) : sendToGroup(held, target, group)
})

/** Gives the milliseconds until its next try, if there is to be one. */
export function deliver(
  held: ClaimedDelivery,
  target: DeliveryTarget | undefined,
): Effect.Effect<number | undefined, never, NodeServices> {
  const startedAt = performance.now()
  return attempt(held, target).pipe(
    Effect.onExit((exit) =>
      Telemetry.useSync((recorder) =>
        recorder?.delivery(held, startedAt, Exit.isSuccess(exit) ? 'ok' : 'failed'),
      ),
    ),
    Effect.as(undefined),
    Effect.catchTags({
      Lost: () => Effect.undefined,
      DeliveryError: (failure) =>
        putOff(held, failure, target?.settings.delivery ?? DeliverySettings.parse({})),
    }),
  )
}
