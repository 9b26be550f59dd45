/**
 * Shows a running turn on its surface: a working indicator on the sender's message, and a draft of the reply that is
 * edited as it grows. A draft is recorded before it is posted, so that the next node to claim the delivery can remove
 * it.
 */
import { type Delta, hasEnded } from '@turnkeep/contracts'
import { type ClaimedDelivery, type DeliveryRow, readDraftedTurn, releaseDraft } from '@turnkeep/db'
import { Effect, Latch, type Scope } from 'effect'
import { query, retryWhileUnavailable, type StoreServices } from '../../core/database/store.ts'
import { Hints } from '../../core/hints/hints.ts'
import {
  DeliveryLost,
  postOf,
  removeDraft,
  saveProgress,
  splitText,
  unlessRefused,
} from './claimed-delivery.ts'
import { callSurface } from './delivery-error.ts'
import type { DeliveryTarget } from './targets.ts'

const MIN_REQUEST_INTERVAL_MS = 1000

interface DraftText {
  /**
   * The text of the latest model call only, so that what the model says after a tool call replaces what it said
   * before.
   */
  text: string
  /** When the turn's first text arrived, by `performance.now()`. */
  beganAt: number
}

/**
 * Assembles a turn's text from its deltas, which can be lost, repeated or late. After a lost delta, it asks the
 * turn's node for the whole draft.
 */
const followDraft: (
  delivery: DeliveryRow,
  onFirstText: () => void,
) => Effect.Effect<DraftText, never, Hints | Scope.Scope> = Effect.fnUntraced(
  function* (delivery, onFirstText) {
    const hints = yield* Hints
    const key = delivery.conversationId ?? ''
    const live: DraftText = { text: '', beganAt: 0 }
    let call: Pick<Delta, 'attempt' | 'step' | 'retry'> = { attempt: 0, step: 0, retry: 0 }
    let askedAt = Number.NEGATIVE_INFINITY

    function askForDraft(): void {
      if (performance.now() - askedAt < MIN_REQUEST_INTERVAL_MS) return
      askedAt = performance.now()
      hints.publish({ kind: 'draftWanted', key })
    }

    yield* hints.listen('delta', key, ({ delta }) => {
      const order = delta.attempt - call.attempt || delta.step - call.step || delta.retry - call.retry
      if (delta.turnId !== delivery.turnId || order < 0) return
      const before = order > 0 ? '' : live.text
      if (delta.offset > before.length) return askForDraft()
      call = delta
      live.text = before + delta.text.slice(before.length - delta.offset)
      if (live.beganAt > 0) return
      live.beganAt = performance.now()
      onFirstText()
    })
    askForDraft()
    return live
  },
)

/** A reply that is quicker than this is posted once, whole. */
const FIRST_DRAFT_DELAY_MS = 700
const EDIT_INTERVAL_MS = 1000
const INDICATOR_INTERVAL_MS = 8000
/** Short, because the final text has to wait for a call that is in flight. */
const CALL_TIMEOUT_MS = 5000
const MAX_RETRY_WAIT_MS = 300_000
/** A draft is one message, so no more than this is ever shown. */
const MAX_DRAFT_CHARS = 16_000

function setWorkingIndicator(
  { promptId, address }: ClaimedDelivery,
  { surface }: DeliveryTarget,
  isWorking: boolean,
) {
  return callSurface(CALL_TIMEOUT_MS, (signal) =>
    surface.showWork?.(promptId ?? '', address ?? '', isWorking, signal),
  )
}

/** Posts the draft, or edits it if it is already posted. */
const putDraft = Effect.fnUntraced(function* (
  delivery: ClaimedDelivery,
  { surface }: DeliveryTarget,
  text: string,
) {
  const { draft } = delivery
  if (draft?.id !== undefined) {
    const { id, key } = draft
    if (draft.isSettled) yield* saveProgress(delivery, { draft: { ...draft, isSettled: false } })
    return yield* callSurface(CALL_TIMEOUT_MS, (signal) =>
      surface.edit?.(id, postOf(delivery, { key, text, draft: true }), signal),
    )
  }
  const fresh = { key: `${delivery.id}.d${delivery.attempt}`, text, isSettled: false }
  const post = postOf(delivery, { key: fresh.key, text, draft: true })
  yield* saveProgress(delivery, { draft: fresh })
  const { id } = yield* callSurface(CALL_TIMEOUT_MS, (signal) => surface.send(post, signal)).pipe(
    Effect.tapError(({ isRefusal }) => (isRefusal ? saveProgress(delivery, { draft: null }) : Effect.void)),
  )
  // If the delivery was taken over meanwhile, its new owner searched too early to find this draft. So remove it here.
  const removal = Effect.ignore(callSurface(CALL_TIMEOUT_MS, (signal) => surface.remove?.(id, post, signal)))
  yield* saveProgress(delivery, { draft: { ...fresh, id } }).pipe(Effect.tapError(() => removal))
})

/**
 * Streams until the turn ends or parks, or a reload closes the surface. It fails if a call's outcome is unknown,
 * since the draft's text is then unknown too.
 */
const followTurn = Effect.fnUntraced(function* (delivery: ClaimedDelivery, target: DeliveryTarget) {
  const { surface, settings } = target
  const changed = Latch.makeUnsafe()
  yield* (yield* Hints).listen('rested', delivery.turnId ?? '', () => changed.openUnsafe())
  const live = yield* followDraft(delivery, () => changed.openUnsafe())
  let nextEditAt = settings.drafts && surface.edit && surface.remove ? 0 : Number.POSITIVE_INFINITY
  let nextIndicatorAt = 0
  let shown = ''

  const updateDraft = Effect.gen(function* () {
    const [part = ''] = yield* splitText(delivery, target, live.text.slice(0, MAX_DRAFT_CHARS))
    if (part !== shown) yield* putDraft(delivery, target, part)
    shown = part
    return EDIT_INTERVAL_MS
  }).pipe(
    Effect.catchTag('DeliveryError', (error) =>
      error.isRefusal ? Effect.succeed(error.retryAfterMs ?? Number.POSITIVE_INFINITY) : error,
    ),
  )

  while (true) {
    changed.closeUnsafe()
    const status = yield* retryWhileUnavailable(query((db) => readDraftedTurn(db, delivery)))
    if (status === undefined) return yield* new DeliveryLost()
    if (status === 'waiting') return yield* removeDraft(delivery, target)
    if (hasEnded(status) || !target.isListening())
      return yield* delivery.draft
        ? saveProgress(delivery, { draft: { ...delivery.draft, isSettled: true } })
        : Effect.void

    if (performance.now() >= nextIndicatorAt && (status === 'running' || nextIndicatorAt === 0)) {
      nextIndicatorAt = performance.now() + INDICATOR_INTERVAL_MS
      yield* Effect.ignore(setWorkingIndicator(delivery, target, true))
      continue
    }
    const dueAt =
      live.text.trim() === ''
        ? Number.POSITIVE_INFINITY
        : Math.max(nextEditAt, live.beganAt + FIRST_DRAFT_DELAY_MS)
    const waitMs = dueAt - performance.now()
    if (waitMs > 0) yield* Effect.timeoutOption(changed.await, Math.min(waitMs, EDIT_INTERVAL_MS))
    else nextEditAt = (yield* updateDraft) + performance.now()
  }
}, Effect.scoped)

const streamOrCleanUp = Effect.fnUntraced(function* (delivery: ClaimedDelivery, target: DeliveryTarget) {
  yield* removeDraft(delivery, target)
  if (delivery.status === 'drafting') return yield* followTurn(delivery, target)
  yield* unlessRefused(setWorkingIndicator(delivery, target, false))
  yield* saveProgress(delivery, { promptId: null })
})

/** Streams a claimed draft and releases the claim. After a failure, returns the milliseconds until the next try. */
export const streamDraft: (
  delivery: ClaimedDelivery,
  target: DeliveryTarget,
) => Effect.Effect<number | undefined, never, StoreServices> = Effect.fnUntraced(
  function* (delivery: ClaimedDelivery, target: DeliveryTarget) {
    const { backoff, expires } = target.settings.delivery
    const waitMs = yield* streamOrCleanUp(delivery, target).pipe(
      Effect.as(undefined),
      Effect.catchTag(
        'DeliveryError',
        ({ reason, retryAfterMs = Math.min(delivery.ageMs, MAX_RETRY_WAIT_MS) }) =>
          Effect.gen(function* () {
            yield* Effect.logDebug('Showing work has to wait', {
              id: delivery.id,
              surface: delivery.surface,
              reason,
            })
            // Cleaning up is given up only after twice `expires`, so that an expired reply's draft is still removed.
            if (delivery.status !== 'drafting' && delivery.ageMs > 2 * expires)
              yield* saveProgress(delivery, { promptId: null })
            return Math.max(retryAfterMs, backoff)
          }),
      ),
    )
    yield* retryWhileUnavailable(query((db) => releaseDraft(db, delivery, waitMs)))
    return waitMs
  },
  Effect.catchTag('DeliveryLost', () => Effect.undefined),
)
