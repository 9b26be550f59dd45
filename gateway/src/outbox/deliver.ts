/** Sends one claimed delivery, part by part. A part that may have been posted is looked for before it is sent. */
import { DeliverySettings, formatDuration, type Post, type PostReceipt, quote } from '@turnkeep/contracts'
import { type ClaimedDelivery, type DeliveryPatch, raiseAlert, updateDelivery } from '@turnkeep/db'
import { redact } from '@turnkeep/runtime'
import { Data, Effect } from 'effect'
import { z } from 'zod'
import type { Hints } from '../hints/hints.ts'
import { Self } from '../node/self.ts'
import { persistently, query, type Store, transaction } from '../store.ts'
import type { OpenedSurface } from '../surfaces/surfaces.ts'
import { expiry, judge, Setback, setbackOf } from './setback.ts'

const LONGEST_ERROR = 500
const Parts = z.array(z.string()).min(1)

/** Another node has taken the delivery over. */
class Lost extends Data.TaggedError('Lost') {}

/** Writes progress, and keeps `held` as the row is. */
const save = Effect.fnUntraced(function* (held: ClaimedDelivery, patch: DeliveryPatch) {
  if (!(yield* persistently(query((db) => updateDelivery(db, held, patch))))) return yield* new Lost()
  Object.assign(held, patch)
})

function callSurface<A>(
  { settings: { timeout } }: OpenedSurface,
  call: (signal: AbortSignal) => Promise<A>,
): Effect.Effect<A, Setback> {
  const reason = `The surface did not answer within ${formatDuration(timeout)}.`
  return Effect.tryPromise({ try: async (signal) => call(signal), catch: setbackOf }).pipe(
    Effect.timeoutOrElse({ duration: timeout, orElse: () => new Setback({ reason, isRefusal: false }) }),
  )
}

function split({ surface }: OpenedSurface, text: string): Effect.Effect<string[], Setback> {
  return Effect.try({
    try() {
      const parts = Parts.safeParse(surface.split ? surface.split(text) : [text])
      if (parts.success) return parts.data
      throw new Error('The surface’s "split" must return a list of one or more texts.')
    },
    catch: setbackOf,
  })
}

function postOf(held: ClaimedDelivery, parts: string[], index: number): Post {
  const { id, address, kind, agent, conversationId, turnId, createdAt } = held
  const place = { key: `${id}.${index + 1}`, part: index + 1, parts: parts.length, text: parts[index] ?? '' }
  return { ...place, address: address ?? undefined, kind, agent, conversationId, turnId, createdAt }
}

const postOnce = Effect.fnUntraced(function* (held: ClaimedDelivery, opened: OpenedSurface, post: Post) {
  const { surface, settings } = opened
  if (held.inDoubt) {
    const found = yield* callSurface(opened, (signal) => surface.find(post, signal))
    if (found) return found
    // This also checks the fence, as the search may have taken long.
    yield* save(held, { inDoubt: false })
  }
  if (held.ageMs >= settings.expires) return yield* new Setback({ reason: expiry(settings), isRefusal: true })
  if (held.failures >= settings.tries)
    return yield* new Setback({ reason: 'The process that was sending it died.', isRefusal: true })
  return yield* callSurface(opened, (signal) => surface.send(post, signal)).pipe(
    Effect.tapError(({ isRefusal }) => Effect.sync(() => Object.assign(held, { inDoubt: !isRefusal }))),
  )
})

const sendParts = Effect.fnUntraced(function* (held: ClaimedDelivery, opened: OpenedSurface) {
  const parts = held.parts ?? (yield* split(opened, held.text))
  if (held.parts === null) yield* save(held, { parts })
  for (let index = held.receipts.length; index < parts.length; index++) {
    // A module in plain JavaScript may return nothing, and has posted all the same.
    const receipt: PostReceipt | undefined = yield* postOnce(held, opened, postOf(held, parts, index))
    yield* save(held, {
      receipts: [...held.receipts, String(receipt?.id ?? '')],
      inDoubt: false,
      failures: 0,
      error: null,
      ...(index === parts.length - 1 && { status: 'delivered', text: '', parts: null }),
    })
  }
})

const putOff = Effect.fnUntraced(function* (
  held: ClaimedDelivery,
  setback: Setback,
  settings: DeliverySettings,
) {
  const { id, workspaceId, surface, inDoubt } = held
  const verdict = judge(setback, held, settings)
  const error = redact(verdict.error, (yield* Self).secrets).slice(0, LONGEST_ERROR)
  const isDead = 'status' in verdict
  const detail = `A delivery to ${quote(surface)} was given up. See why with "turnkeep deliveries list --status dead".`
  const record = transaction(async ({ tx }) => {
    const isHeld = await updateDelivery(tx, held, { ...verdict, error, inDoubt })
    if (isHeld && isDead) await raiseAlert(tx, { workspaceId, kind: 'dead_letter', target: id, detail })
  })
  yield* persistently(record)
  yield* Effect.logWarning(isDead ? 'A delivery was given up' : 'A delivery has to wait', {
    id,
    surface,
    error,
  })
  return isDead ? undefined : verdict.waitMs
})

/** Gives the milliseconds until its next try, if there is to be one. */
export function deliver(
  held: ClaimedDelivery,
  opened: OpenedSurface | undefined,
): Effect.Effect<number | undefined, never, Store | Hints | Self> {
  // Not final: while a new config is rolled out, another gateway may have it.
  const missing = new Setback({ reason: `No surface is named ${quote(held.surface)}.`, isRefusal: false })
  const sending = opened ? sendParts(held, opened) : Effect.fail(missing)
  return sending.pipe(
    Effect.as(undefined),
    Effect.catchTags({
      Lost: () => Effect.undefined,
      Setback: (setback) => putOff(held, setback, opened?.settings ?? DeliverySettings.parse({})),
    }),
  )
}
