/**
 * Keeps a surface's messages in order, even across a gap: a time in which no gateway was connected. A "place" is a
 * channel, thread or DM. After a gap, the history of every known place is fetched, and a new message waits until that
 * is done for its own place. Messages that were seen before are dropped, so fetching too much does no harm.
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
import { Duration, Effect, Latch, Schedule } from 'effect'
import { isListed } from '../../access/surface-lists.ts'
import { query, type StoreError } from '../../core/database/store.ts'
import { createKeyedQueue } from '../../core/intake/keyed-queue.ts'
import type { NodeServices } from '../../core/node/node.ts'
import { startWorker } from '../../core/node/worker.ts'
import { callSurface, type DeliveryError } from '../outbox/delivery-error.ts'
import type { OpenedSurface } from './opened.ts'
import type { Receiver } from './receiving.ts'
import { replyPlace } from './routing.ts'

/** Fetching starts this much earlier, as the platform's clock may differ and a socket may have died unnoticed. */
const OVERLAP_MS = 60_000
/** Short, because a new message waits for the fetch. */
const FETCH_TIMEOUT_MS = 5000
const RETRY_MS = 2000
const MAX_RETRY_WAIT_MS = 60_000
/** Starts a back-off that its owner steps by hand, since a new message can trigger a try as well as the worker can. */
const startBackoff = Schedule.toStep(
  Schedule.min([Schedule.exponential(RETRY_MS), Schedule.spaced(MAX_RETRY_WAIT_MS)]),
)
type Backoff = Effect.Success<typeof startBackoff>

type Services = NodeServices

/** `mayBeOld` is true if the gap may reach back further than `catchUp.within`. Such old messages are not answered. */
type Gap = Omit<HistoryQuery, 'limit'> & { mayBeOld: boolean }

export interface Sequencer {
  receive(message: SurfaceMessage): Effect.Effect<void, Error | StoreError, Services>
  /** Notes that messages may have been missed in any place. */
  fallBehind(): void
  /** Closes gaps while the surface is connected, for as long as this gateway listens. */
  keepUp(isConnected: () => boolean): Effect.Effect<void, never, Services | Scope.Scope>
  wake(): void
  isCaughtUp(): boolean
  /** Why the surface has not caught up, in words for an operator. */
  problem(): string | undefined
}

function alertOfGap({ name, ref, settings }: OpenedSurface): Effect.Effect<void, StoreError, Services> {
  const { messages, places, within } = settings.catchUp
  const detail = `After a gap, ${quote(name)} may have left messages unanswered: it fetches ${messages} for each of ${places} places, up to ${formatDuration(within)} old.`
  return query((db) =>
    raiseAlert(db, { workspaceId: ref.workspaceId, kind: 'surface', target: `${name} gap`, detail }),
  )
}

const findGaps = Effect.fnUntraced(function* (opened: OpenedSurface) {
  const { name, ref, surface, settings } = opened
  const { places: limit } = settings.catchUp
  const listener = yield* query((db) => findListener(db, ref))
  if (!listener) return []
  const oldest = Date.now() - settings.catchUp.within
  const since = new Date(Math.max(listener.inStepAt.getTime() - OVERLAP_MS, listener.createdAt.getTime()))
  const listed = settings.allow.channels
    .filter((channel) => channel !== '*')
    .map((channel): Gap => ({ channel, since, mayBeOld: since.getTime() < oldest }))
  const isAdmitted = ({ isDirect, channel }: Place & { isDirect: boolean }): boolean =>
    isDirect || isListed(settings.allow.channels, channel)
  const known = (yield* query((db) => recentPlaces(db, ref, limit)))
    .filter(isAdmitted)
    .map(({ channel, thread, cursor, updatedAt }): Gap => {
      const from = cursor === null ? { since } : { after: cursor }
      return {
        channel,
        thread: thread || undefined,
        ...from,
        mayBeOld: Math.min(+updatedAt, +since) < oldest,
      }
    })
  const active = yield* callSurface(FETCH_TIMEOUT_MS, (signal) => surface.activePlaces?.(since, signal)).pipe(
    Effect.catch(({ reason }) =>
      Effect.as(Effect.logWarning('Could not look for new places', { surface: name, reason }), undefined),
    ),
  )
  const covered = new Set([...listed, ...known].map(addressOf))
  const isLeftOut = (place: Place & { isDirect: boolean }): boolean =>
    isAdmitted(place) && !covered.has(addressOf(place))
  const unknown = (active ?? [])
    .filter(isLeftOut)
    .slice(0, limit)
    .map(({ channel, thread }): Gap => ({ channel, thread, since, mayBeOld: since.getTime() < oldest }))
  for (const gap of unknown) covered.add(addressOf(gap))

  // Every busy team has more known places than the limit, so one that has long been quiet is no reason for an alert.
  const withNextKnown = yield* query((db) => recentPlaces(db, ref, limit + 1))
  const inUse = withNextKnown.filter(({ updatedAt }) => +updatedAt > +since - settings.catchUp.within)
  if ([...(active ?? []), ...inUse].some(isLeftOut)) yield* alertOfGap(opened)
  // If a place is listed twice, the later entry wins.
  return [...listed, ...unknown, ...known]
})

export function createSequencer(opened: OpenedSurface, receiver: Receiver): Sequencer {
  const { name, surface, settings } = opened
  const { within, messages: limit } = settings.catchUp
  const [conversationQueue, placeQueue] = [createKeyedQueue(), createKeyedQueue()]
  const gaps = new Map<string, Gap>()
  /** By address: why a place could not be fetched, and when to try again. */
  const failures = new Map<string, { reason: string; retryAt: number; backoff: Backoff }>()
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

  const fetchGap = Effect.fnUntraced(function* ({ mayBeOld, ...place }: Gap) {
    const found =
      (yield* callSurface(FETCH_TIMEOUT_MS, (signal) => surface.history?.({ ...place, limit }, signal))) ?? []
    const isOld = ({ at }: SurfaceMessage): boolean => mayBeOld && at.getTime() < Date.now() - within
    let skipped = 0
    for (const message of found) {
      if (isOld(message)) skipped += Number(yield* receiver.wouldTake(message))
      else if (yield* receiver.take(message, { isLate: true })) {
        const reply = replyPlace(settings, message)
        // The message may have started a thread in which its sender went on writing, so fetch that thread too.
        if (reply.thread !== message.thread)
          gaps.set(addressOf(reply), { ...reply, after: message.id, mayBeOld })
      }
    }
    if (skipped > 0 || found.length >= limit) yield* alertOfGap(opened)
  })

  /** Fetches one place's gap. A failure is recorded for a retry, and does not delay new messages. */
  const closeGap = Effect.fnUntraced(function* (address: string) {
    const gap = gaps.get(address)
    if (!gap || performance.now() < (failures.get(address)?.retryAt ?? 0)) return
    const backoff = failures.get(address)?.backoff ?? (yield* startBackoff)
    failures.delete(address)
    const failure: DeliveryError | undefined = yield* Effect.catchTag(
      Effect.as(fetchGap(gap), undefined),
      'DeliveryError',
      Effect.succeed,
    )
    if (gaps.get(address) === gap && (!failure || failure.isFinal)) gaps.delete(address)
    if (!failure) return
    // No operator can mend a thread or DM that is gone, so that is only logged.
    if (failure.isFinal && !settings.allow.channels.includes(address))
      return yield* Effect.logWarning('Could not catch up', {
        surface: name,
        address,
        reason: failure.reason,
      })
    const [, pause] = yield* Effect.orDie(backoff(Date.now(), undefined))
    failures.set(address, {
      reason: failure.reason,
      retryAt: performance.now() + (failure.retryAfterMs ?? Duration.toMillis(pause)),
      backoff,
    })
  })

  const closeGapAt = (place: Place): Effect.Effect<void, StoreError, Services> =>
    Effect.suspend(() =>
      gaps.has(addressOf(place)) ? placeQueue(addressOf(place), closeGap(addressOf(place))) : Effect.void,
    )
  const loadGapsIfBehind = Effect.suspend(() => (isBehind ? placeQueue('', loadGaps) : Effect.void))

  const receive = Effect.fnUntraced(function* (message: SurfaceMessage) {
    const { channel, thread } = message
    yield* loadGapsIfBehind
    yield* closeGapAt({ channel })
    if (thread) yield* closeGapAt({ channel, thread })
    yield* receiver.take(message, { isLate: false })
    if (!gaps.has(channel)) failures.delete(channel)
  })

  /** After a message could not be taken, opens a gap at its place, because not every platform sends it again. */
  function fetchAgain({ channel, thread, at }: SurfaceMessage): void {
    const address = addressOf({ channel, thread })
    if (!isKeepingUp || !surface.history) return
    const earlier = gaps.get(address)
    gaps.set(address, {
      ...(earlier ?? { channel, thread, since: new Date(at.getTime() - 1000), mayBeOld: false }),
    })
  }

  const catchUp = Effect.gen(function* () {
    yield* loadGapsIfBehind
    // A map's iterator also visits the threads that are added on the way.
    for (const gap of gaps.values()) yield* closeGapAt(gap)
  })

  return {
    fallBehind,
    wake: () => woken.openUnsafe(),
    receive: (message) =>
      message.bot
        ? Effect.void
        : conversationQueue(addressOf(replyPlace(settings, message)), receive(message)).pipe(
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
    isCaughtUp: () => !isBehind && gaps.size === 0,
    problem() {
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
