/**
 * Shows a turn's work on its surface: a sign on the message, and a draft that grows. Each draft is recorded
 * before it is posted, so whoever holds the delivery next can take it away.
 */
import { hasEnded } from '@turnkeep/contracts'
import { type ClaimedDelivery, readDraftedTurn, releaseDraft } from '@turnkeep/db'
import { Effect, Latch } from 'effect'
import type { StoreServices } from '../../core/database/store.ts'
import { query, retryWhileUnavailable } from '../../core/database/store.ts'
import { Hints } from '../../core/hints/hints.ts'
import { DeliveryLost, postOf, save, split, unlessRefused, withdraw } from './claimed-delivery.ts'
import { callSurface } from './delivery-error.ts'
import { followDraft } from './draft-text.ts'
import type { DeliveryTarget } from './targets.ts'

/** A reply that is quicker than this is posted once, whole. */
const FIRST_DRAFT_MS = 700
const EDIT_MS = 1000
const SIGN_MS = 8000
/** The final text waits for a call that is under way. */
const CALL_MS = 5000
const LONGEST_PAUSE_MS = 300_000
/** A draft is one message, so no more than this is ever shown. */
const LONGEST_DRAFT = 16_000

function showWork({ promptId, address }: ClaimedDelivery, { surface }: DeliveryTarget, isWorking: boolean) {
  return callSurface(CALL_MS, (signal) =>
    surface.showWork?.(promptId ?? '', address ?? '', isWorking, signal),
  )
}

const putDraft = Effect.fnUntraced(function* (
  held: ClaimedDelivery,
  { surface }: DeliveryTarget,
  text: string,
) {
  const { draft } = held
  if (draft?.id !== undefined) {
    const { id, key } = draft
    if (draft.isSettled) yield* save(held, { draft: { ...draft, isSettled: false } })
    return yield* callSurface(CALL_MS, (signal) =>
      surface.edit?.(id, postOf(held, { key, text, draft: true }), signal),
    )
  }
  const fresh = { key: `${held.id}.d${held.attempt}`, text, isSettled: false }
  const post = postOf(held, { key: fresh.key, text, draft: true })
  yield* save(held, { draft: fresh })
  const { id } = yield* callSurface(CALL_MS, (signal) => surface.send(post, signal)).pipe(
    Effect.tapError(({ isRefusal }) => (isRefusal ? save(held, { draft: null }) : Effect.void)),
  )
  // Whoever took over has looked for it too early.
  const removal = Effect.ignore(callSurface(CALL_MS, (signal) => surface.remove?.(id, post, signal)))
  yield* save(held, { draft: { ...fresh, id } }).pipe(Effect.tapError(() => removal))
})

/** Until the turn ends or parks, or a reload closes the surface. It fails if it is not known what the draft holds. */
const followTurn = Effect.fnUntraced(function* (held: ClaimedDelivery, target: DeliveryTarget) {
  const { surface, settings } = target
  const changed = Latch.makeUnsafe()
  yield* (yield* Hints).listen('rested', held.turnId ?? '', () => changed.openUnsafe())
  const live = yield* followDraft(held, () => changed.openUnsafe())
  let editAt = settings.drafts && surface.edit && surface.remove ? 0 : Number.POSITIVE_INFINITY
  let signAt = 0
  let shown = ''

  const grow = Effect.gen(function* () {
    const [part = ''] = yield* split(target, live.text.slice(0, LONGEST_DRAFT))
    if (part !== shown) yield* putDraft(held, target, part)
    shown = part
    return EDIT_MS
  }).pipe(
    Effect.catchTag('DeliveryError', (failure) =>
      failure.isRefusal ? Effect.succeed(failure.retryAfterMs ?? Number.POSITIVE_INFINITY) : failure,
    ),
  )

  while (true) {
    changed.closeUnsafe()
    const status = yield* retryWhileUnavailable(query((db) => readDraftedTurn(db, held)))
    if (status === undefined) return yield* new DeliveryLost()
    if (status === 'waiting') return yield* withdraw(held, target)
    if (hasEnded(status) || !target.isListening())
      return yield* held.draft ? save(held, { draft: { ...held.draft, isSettled: true } }) : Effect.void

    if (performance.now() >= signAt && (status === 'running' || signAt === 0)) {
      signAt = performance.now() + SIGN_MS
      yield* Effect.ignore(showWork(held, target, true))
      continue
    }
    const dueAt =
      live.text.trim() === '' ? Number.POSITIVE_INFINITY : Math.max(editAt, live.beganAt + FIRST_DRAFT_MS)
    const waitMs = dueAt - performance.now()
    if (waitMs > 0) yield* Effect.timeoutOption(changed.await, Math.min(waitMs, EDIT_MS))
    else editAt = (yield* grow) + performance.now()
  }
}, Effect.scoped)

const show = Effect.fnUntraced(function* (held: ClaimedDelivery, target: DeliveryTarget) {
  yield* withdraw(held, target)
  if (held.status === 'drafting') return yield* followTurn(held, target)
  yield* unlessRefused(showWork(held, target, false))
  yield* save(held, { promptId: null })
})

/** Gives the milliseconds until its next try, if it had a failure. */
export const showDelivery: (
  held: ClaimedDelivery,
  target: DeliveryTarget,
) => Effect.Effect<number | undefined, never, StoreServices> = Effect.fnUntraced(
  function* (held: ClaimedDelivery, target: DeliveryTarget) {
    const { backoff, expires } = target.settings.delivery
    const waitMs = yield* show(held, target).pipe(
      Effect.as(undefined),
      Effect.catchTag('DeliveryError', ({ reason, retryAfterMs = Math.min(held.ageMs, LONGEST_PAUSE_MS) }) =>
        Effect.gen(function* () {
          yield* Effect.logDebug('Showing work has to wait', { id: held.id, surface: held.surface, reason })
          // Twice, so that an expired reply's draft is still taken away.
          if (held.status !== 'drafting' && held.ageMs > 2 * expires) yield* save(held, { promptId: null })
          return Math.max(retryAfterMs, backoff)
        }),
      ),
    )
    yield* retryWhileUnavailable(query((db) => releaseDraft(db, held, waitMs)))
    return waitMs
  },
  Effect.catchTag('Lost', () => Effect.undefined),
)
