/**
 * Keeps a surface's messages in order, across gaps too. After a gap every known place is behind, and a new
 * message waits until its own place has been fetched. What was heard before is dropped, so overlap does no harm.
 */
import {
  addressOf,
  formatDuration,
  type HistoryQuery,
  type Place,
  quote,
  type SurfaceMessage,
} from '@turnkeep/contracts'
import { findListener, raiseAlert, recentPlaces } from '@turnkeep/db'
import type { Scope } from 'effect'
import { Effect, Latch } from 'effect'
import { isListed } from '../../access/surface-lists.ts'
import { query, type StoreError } from '../../core/database/store.ts'
import { createKeyedQueue } from '../../core/intake/keyed-queue.ts'
import type { NodeServices } from '../../core/node/node.ts'
import { startWorker } from '../../core/node/worker.ts'
import { callSurface, type DeliveryError } from '../outbox/delivery-error.ts'
import type { OpenedSurface } from './opened.ts'
import type { Receiver } from './receiving.ts'
import { replyPlace } from './routing.ts'

/** For the two clocks, and for a socket that was dead before anyone knew. */
const OVERLAP_MS = 60_000
/** A new message waits for this call. */
const FETCH_MS = 5000
const RETRY_MS = 2000
const LONGEST_PAUSE_MS = 60_000

type Services = NodeServices

/** `mayBeOld` if it may reach back further than messages are answered. */
type Gap = Omit<HistoryQuery, 'limit'> & { mayBeOld: boolean }

export interface Sequencer {
  receive(message: SurfaceMessage): Effect.Effect<void, Error | StoreError, Services>
  /** Messages may have been missed anywhere. */
  fallBehind(): void
  /** Closes gaps while the surface is connected, for as long as this gateway listens. */
  keepUp(isConnected: () => boolean): Effect.Effect<void, never, Services | Scope.Scope>
  wake(): void
  isInStep(): boolean
  /** What keeps it from being in step, for an operator. */
  trouble(): string | undefined
}

const findGaps = Effect.fnUntraced(function* ({ name, ref, surface, settings }: OpenedSurface) {
  const listener = yield* query((db) => findListener(db, ref))
  if (!listener) return []
  const oldest = Date.now() - settings.catchUp.within
  const since = new Date(Math.max(listener.inStepAt.getTime() - OVERLAP_MS, listener.createdAt.getTime()))
  const listed = settings.allow.channels
    .filter((channel) => channel !== '*')
    .map((channel): Gap => ({ channel, since, mayBeOld: since.getTime() < oldest }))
  const known = (yield* query((db) => recentPlaces(db, ref, settings.catchUp.places)))
    .filter(({ isDirect, channel }) => isDirect || isListed(settings.allow.channels, channel))
    .map(({ channel, thread, cursor, updatedAt }): Gap => {
      const from = cursor === null ? { since } : { after: cursor }
      return {
        channel,
        thread: thread || undefined,
        ...from,
        mayBeOld: Math.min(+updatedAt, +since) < oldest,
      }
    })
  const active = yield* callSurface(FETCH_MS, (signal) => surface.activePlaces?.(since, signal)).pipe(
    Effect.catch(({ reason }) =>
      Effect.as(Effect.logWarning('Could not look for new places', { surface: name, reason }), undefined),
    ),
  )
  const unknown = (active ?? [])
    .filter(({ isDirect, channel }) => isDirect || isListed(settings.allow.channels, channel))
    .slice(0, settings.catchUp.places)
    .map(({ channel, thread }): Gap => ({ channel, thread, since, mayBeOld: since.getTime() < oldest }))
  // Of two for one place, the later counts.
  return [...listed, ...unknown, ...known]
})

export function createSequencer(opened: OpenedSurface, receiver: Receiver): Sequencer {
  const { name, ref, surface, settings } = opened
  const { within, messages: limit } = settings.catchUp
  const [inConversation, atPlace] = [createKeyedQueue(), createKeyedQueue()]
  const gaps = new Map<string, Gap>()
  /** By address: why a place could not be fetched. */
  const failures = new Map<string, { reason: string; retryAt: number; pauseMs: number }>()
  const woken = Latch.makeUnsafe()
  let isBehind = false
  let isKeepingUp = false

  function fallBehind(): void {
    isBehind = isKeepingUp && surface.history !== undefined
    woken.openUnsafe()
  }

  const loadGaps = Effect.gen(function* () {
    if (!isBehind) return
    for (const gap of yield* findGaps(opened)) gaps.set(addressOf(gap), gap)
    failures.clear()
    isBehind = false
  })

  const fill = Effect.fnUntraced(function* ({ mayBeOld, ...place }: Gap) {
    const found =
      (yield* callSurface(FETCH_MS, (signal) => surface.history?.({ ...place, limit }, signal))) ?? []
    const isOld = ({ at }: SurfaceMessage): boolean => mayBeOld && at.getTime() < Date.now() - within
    let skipped = 0
    for (const message of found) {
      if (isOld(message)) skipped += Number(yield* receiver.wouldTake(message))
      else if (yield* receiver.take(message, { isLate: true })) {
        const reply = replyPlace(settings, message)
        // It may have started a thread, in which its sender went on.
        if (reply.thread !== message.thread)
          gaps.set(addressOf(reply), { ...reply, after: message.id, mayBeOld })
      }
    }
    if (skipped === 0 && found.length < limit) return
    const detail = `After a gap, ${quote(name)} may have left messages unanswered: it fetches ${limit} for each place, up to ${formatDuration(within)} old.`
    yield* query((db) =>
      raiseAlert(db, { workspaceId: ref.workspaceId, kind: 'surface', target: `${name} gap`, detail }),
    )
  })

  /** A gap that cannot be closed now holds up no new message. */
  const close = Effect.fnUntraced(function* (address: string) {
    const gap = gaps.get(address)
    if (!gap || performance.now() < (failures.get(address)?.retryAt ?? 0)) return
    const pauseMs = Math.min(2 * (failures.get(address)?.pauseMs ?? RETRY_MS / 2), LONGEST_PAUSE_MS)
    failures.delete(address)
    const failure: DeliveryError | undefined = yield* Effect.catchTag(
      Effect.as(fill(gap), undefined),
      'DeliveryError',
      Effect.succeed,
    )
    if (gaps.get(address) === gap && (!failure || failure.isFinal)) gaps.delete(address)
    if (!failure) return
    // A thread or DM that is gone is nobody's to mend.
    if (failure.isFinal && !settings.allow.channels.includes(address))
      return yield* Effect.logWarning('Could not catch up', {
        surface: name,
        address,
        reason: failure.reason,
      })
    failures.set(address, {
      reason: failure.reason,
      retryAt: performance.now() + (failure.retryAfterMs ?? pauseMs),
      pauseMs,
    })
  })

  const closeAt = (place: Place): Effect.Effect<void, StoreError, Services> =>
    Effect.suspend(() =>
      gaps.has(addressOf(place)) ? atPlace(addressOf(place), close(addressOf(place))) : Effect.void,
    )
  const load = Effect.suspend(() => (isBehind ? atPlace('', loadGaps) : Effect.void))

  const receive = Effect.fnUntraced(function* (message: SurfaceMessage) {
    const { channel, thread } = message
    yield* load
    yield* closeAt({ channel })
    if (thread) yield* closeAt({ channel, thread })
    yield* receiver.take(message, { isLate: false })
    if (!gaps.has(channel)) failures.delete(channel)
  })

  /** Not every platform sends a message again. */
  function fetchAgain({ channel, thread, at }: SurfaceMessage): void {
    const address = addressOf({ channel, thread })
    if (!isKeepingUp || !surface.history) return
    const earlier = gaps.get(address)
    gaps.set(address, {
      ...(earlier ?? { channel, thread, since: new Date(at.getTime() - 1000), mayBeOld: false }),
    })
  }

  const catchUp = Effect.gen(function* () {
    yield* load
    // A map's iterator also visits the threads that are added on the way.
    for (const gap of gaps.values()) yield* closeAt(gap)
  })

  return {
    fallBehind,
    wake: () => woken.openUnsafe(),
    receive: (message) =>
      message.bot
        ? Effect.void
        : inConversation(addressOf(replyPlace(settings, message)), receive(message)).pipe(
            Effect.tapError(() => Effect.sync(() => fetchAgain(message))),
            Effect.mapError((error) => new Error(`The message was not taken. ${describeFailure(error)}`)),
          ),
    keepUp: Effect.fnUntraced(function* (isConnected) {
      isKeepingUp = true
      fallBehind()
      yield* Effect.addFinalizer(() =>
        Effect.sync(() => {
          isKeepingUp = false
          isBehind = false
          gaps.clear()
        }),
      )
      const run = Effect.suspend(() =>
        isConnected() ? Effect.catchTag(catchUp, 'Refusal', () => Effect.void) : Effect.void,
      )
      yield* startWorker({ name: 'Catching up', run, pause: RETRY_MS, wakeUp: woken })
    }),
    isInStep: () => !isBehind && gaps.size === 0,
    trouble() {
      for (const [address, { reason }] of failures)
        return `Cannot fetch what was missed in ${address}. ${reason}`
      return isBehind || gaps.size > 0 ? 'It is fetching what was posted during a gap.' : undefined
    },
  }
}

function describeFailure(error: DeliveryError | StoreError): string {
  if (error._tag === 'DatabaseUnavailable') return 'The database is away.'
  return error._tag === 'DeliveryError' ? error.reason : error.detail
}
