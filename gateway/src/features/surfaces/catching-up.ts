/**
 * Fetches what was posted during a gap: a time in which no gateway was connected. A "place" is a channel, thread or DM.
 * Each known place is fetched, and the platform is searched for others. That goes on in the background, at the pace
 * that the platform allows, and a place's turn comes at once when a new message arrives there. Messages that were seen
 * before are dropped, so fetching too much does no harm.
 */
import { addressOf, type SurfaceMessage } from '@turnkeep/contracts'
import { Duration, Effect, Latch, Schedule, type Scope } from 'effect'
import type { StoreError } from '../../core/database/store.ts'
import { createKeyedQueue } from '../../core/intake/keyed-queue.ts'
import type { NodeServices } from '../../core/node/node.ts'
import { startWorker } from '../../core/node/worker.ts'
import { callSurface, type DeliveryError } from '../outbox/delivery-error.ts'
import { isFromAdmittedPlace } from './addressing.ts'
import {
  alertIfLeftOut,
  alertOfGap,
  findGaps,
  type Gap,
  gapSince,
  MAX_FOUND_PLACES,
  type PlaceOfKind,
} from './gaps.ts'
import type { OpenedSurface } from './opened.ts'
import type { Receiver } from './receiving.ts'
import { replyPlace } from './routing.ts'

/** Less than the time for which a new message waits for the fetch. */
const FETCH_TIMEOUT_MS = 10_000
const SEARCH_TIMEOUT_MS = 30_000
const MAX_SEARCH_FAILURES = 5
const RETRY_MS = 2000
const MAX_RETRY_WAIT_MS = 60_000
/** Starts a back-off that its owner steps by hand, since a new message can trigger a try as well as the worker can. */
const startBackoff = Schedule.toStep(
  Schedule.min([Schedule.exponential(RETRY_MS), Schedule.spaced(MAX_RETRY_WAIT_MS)]),
)
type Backoff = Effect.Success<typeof startBackoff>

type Step = Effect.Effect<void, StoreError, NodeServices>

/** The lowest goes first. A DM that only the platform names is last, as it is most often idle. */
const RANKS = { likely: 0, search: 1, known: 2, unknownDm: 3 }

/** A search is for the threads of one channel, or else for any places. */
type Task = { rank: number } & ({ gap: Gap } | { round: Round; channel?: string })

/** One catching up, for as long as its searches last. `covered` has the addresses that have or had a task. */
interface Round {
  since: Date
  covered: Set<string>
  found: number
}

export interface CatchUp {
  /** Fetches what was missed before this message, in its channel and its thread. */
  before(message: SurfaceMessage): Step
  /** After a message could not be taken, opens a gap at its place, because not every platform sends it again. */
  fetchAgain(message: SurfaceMessage): void
  /** Notes that messages may have been missed in any place. */
  fallBehind(): void
  /** Closes gaps while the surface is connected, for as long as this gateway listens. */
  keepUp(isConnected: () => boolean): Effect.Effect<void, never, NodeServices | Scope.Scope>
  wake(): void
  isCaughtUp(): boolean
  /** Why the surface has not caught up, in words for an operator. */
  problem(): string | undefined
}

export function createCatchUp(opened: OpenedSurface, receiver: Receiver): CatchUp {
  const { name, surface, settings } = opened
  const { within, messages: limit } = settings.catchUp
  const taskQueue = createKeyedQueue()
  /** By a place's address, or by the name of a search. */
  const tasks = new Map<string, Task>()
  const failures = new Map<string, { reason: string; count: number; retryAt: number; backoff: Backoff }>()
  const woken = Latch.makeUnsafe()
  let round: Round | undefined
  let isBehind = false
  let isKeepingUp = false
  /** When the last background tasks began, as many as the platform allows in a minute. */
  let starts: number[] = []
  let limitedUntil = 0

  function fallBehind(): void {
    isBehind = isKeepingUp && surface.history !== undefined
    woken.openUnsafe()
  }

  function addGap(gap: Gap, rankUnlessChannel: number): void {
    const isChannel = !gap.isDirect && !gap.thread
    tasks.set(addressOf(gap), { gap, rank: isChannel ? RANKS.likely : rankUnlessChannel })
    round?.covered.add(addressOf(gap))
    if (round && isChannel && surface.activeThreads)
      tasks.set(`the threads of ${gap.channel}`, { round, channel: gap.channel, rank: RANKS.search })
  }

  const endRoundIfSearched = Effect.suspend(() => {
    const ended = round
    if (!ended || [...tasks.values()].some((task) => 'round' in task)) return Effect.void
    round = undefined
    return alertIfLeftOut(opened, ended.since, ended.covered)
  })

  const beginRound = Effect.gen(function* () {
    if (!isBehind) return
    const found = yield* findGaps(opened)
    round = found && { since: found.since, covered: new Set(), found: 0 }
    for (const gap of found?.gaps ?? []) addGap(gap, RANKS.known)
    if (round && surface.activePlaces) tasks.set('new places', { round, rank: RANKS.search })
    failures.clear()
    isBehind = false
    yield* endRoundIfSearched
  })
  const beginRoundIfBehind = Effect.suspend(() => (isBehind ? taskQueue('', beginRound) : Effect.void))

  const fetchGap = Effect.fnUntraced(function* ({ mayBeOld, isDirect, ...place }: Gap) {
    const found =
      (yield* callSurface(FETCH_TIMEOUT_MS, (signal) => surface.history?.({ ...place, limit }, signal))) ?? []
    const isOld = ({ at }: SurfaceMessage): boolean => mayBeOld && at.getTime() < Date.now() - within
    let skipped = 0
    for (const message of found) {
      if (isOld(message)) skipped += Number(yield* receiver.wouldTake(message))
      else if (message.editedAt && (yield* receiver.applyChange(message))) continue
      else if (yield* receiver.take(message, { isLate: true })) {
        const reply = replyPlace(settings, message)
        // The message may have started a thread in which its sender went on writing, so fetch that thread too.
        if (reply.thread !== message.thread)
          addGap({ ...reply, isDirect, after: message.id, mayBeOld }, RANKS.likely)
      }
    }
    if (skipped > 0 || found.length >= limit) yield* alertOfGap(opened)
  })

  const search = Effect.fnUntraced(function* (own: Round, channel: string | undefined) {
    const places = yield* callSurface(SEARCH_TIMEOUT_MS, async (signal): Promise<PlaceOfKind[]> => {
      if (channel === undefined) return (await surface.activePlaces?.(own.since, signal)) ?? []
      const threads = (await surface.activeThreads?.(channel, own.since, signal)) ?? []
      return threads.map((thread) => ({ channel, thread, isDirect: false }))
    })
    if (own !== round) return
    for (const place of places.filter((each) => isFromAdmittedPlace(opened, each))) {
      const waiting = tasks.get(addressOf(place))
      if (waiting && !place.isDirect) waiting.rank = RANKS.likely
      if (own.covered.has(addressOf(place))) continue
      if (++own.found > MAX_FOUND_PLACES) return yield* alertOfGap(opened)
      addGap(gapSince(opened, place, own.since), place.isDirect ? RANKS.unknownDm : RANKS.likely)
    }
  })

  const isDue = (key: string): boolean => performance.now() >= (failures.get(key)?.retryAt ?? 0)

  /** A failure is recorded for a retry, and does not delay new messages. */
  const runTask = Effect.fnUntraced(function* (key: string) {
    const task = tasks.get(key)
    if (!task || !isDue(key)) return
    const { backoff = yield* startBackoff, count = 0 } = failures.get(key) ?? {}
    const work = 'gap' in task ? fetchGap(task.gap) : search(task.round, task.channel)
    const failure: DeliveryError | undefined = yield* Effect.catchTag(
      Effect.as(work, undefined),
      'DeliveryError',
      Effect.succeed,
    )
    failures.delete(key)
    const isGivenUp = failure && 'round' in task && !failure.isRefusal && count + 1 >= MAX_SEARCH_FAILURES
    if (isGivenUp) yield* alertOfGap(opened)
    const isOver = !failure || failure.isFinal || isGivenUp
    if (isOver && tasks.get(key) === task) tasks.delete(key)
    if (isOver && 'round' in task) yield* endRoundIfSearched
    if (!failure) return
    const { reason, retryAfterMs } = failure
    // No operator can mend a thread or DM that is gone, so that is only logged.
    if (isOver && !settings.allow.channels.includes(key))
      return yield* Effect.logWarning('Could not catch up', { surface: name, address: key, reason })
    const [, pause] = yield* Effect.orDie(backoff(Date.now(), undefined))
    const retryAt = performance.now() + (retryAfterMs ?? Duration.toMillis(pause))
    if (retryAfterMs !== undefined) limitedUntil = Math.max(limitedUntil, retryAt)
    failures.set(key, { reason, retryAt, backoff, count: count + Number(retryAfterMs === undefined) })
  })

  /** Takes one of this minute's calls, if there is one and the platform has not asked for a pause. */
  function mayStartTask(): boolean {
    const now = performance.now()
    starts = starts.filter((at) => at > now - 60_000)
    const perMinute = surface.catchUpCallsPerMinute
    if (now < limitedUntil || starts.length >= (perMinute ?? Number.POSITIVE_INFINITY)) return false
    if (perMinute !== undefined) starts.push(now)
    return true
  }

  const runTasks = Effect.fnUntraced(function* (isConnected: () => boolean) {
    while (isConnected()) {
      yield* beginRoundIfBehind
      const [next] = [...tasks].filter(([key]) => isDue(key)).sort(([, a], [, b]) => a.rank - b.rank)
      if (!next || !mayStartTask()) return
      yield* taskQueue(next[0], runTask(next[0]))
    }
  })

  const closeGapAt = Effect.fnUntraced(function* (place: PlaceOfKind) {
    const address = addressOf(place)
    // A search that is still under way might yet name this place, and the new message does not wait for that.
    if (round && !round.covered.has(address) && isFromAdmittedPlace(opened, place))
      addGap(gapSince(opened, place, round.since), RANKS.likely)
    if (tasks.has(address)) yield* taskQueue(address, runTask(address))
  })

  return {
    fallBehind,
    wake: () => woken.openUnsafe(),
    before: Effect.fnUntraced(function* ({ channel, thread, isDirect }) {
      // A message from a channel shows that the channel can be read again.
      if (!tasks.has(channel)) failures.delete(channel)
      yield* beginRoundIfBehind
      yield* closeGapAt({ channel, isDirect })
      if (thread) yield* closeGapAt({ channel, thread, isDirect })
    }),
    fetchAgain({ channel, thread, isDirect, at }) {
      if (!isKeepingUp || !surface.history) return
      const address = addressOf({ channel, thread })
      const gap = { channel, thread, isDirect, since: new Date(at.getTime() - 1000), mayBeOld: false }
      // A new task, so that a fetch which is under way does not close it.
      tasks.set(address, { gap, ...tasks.get(address), rank: RANKS.likely })
    },
    keepUp: Effect.fnUntraced(function* (isConnected) {
      isKeepingUp = true
      fallBehind()
      yield* Effect.addFinalizer(() =>
        Effect.sync(() => {
          isKeepingUp = false
          isBehind = false
          round = undefined
          tasks.clear()
        }),
      )
      const run = Effect.catchTag(runTasks(isConnected), 'Refusal', () => Effect.void)
      yield* startWorker({ name: 'Catching up', run, pause: RETRY_MS, wakeUp: woken })
    }),
    isCaughtUp: () => !isBehind && tasks.size === 0,
    problem() {
      for (const [key, { reason }] of failures) return `Cannot fetch what was missed in ${key}. ${reason}`
      return isBehind || tasks.size > 0 ? 'It is fetching what was posted during a gap.' : undefined
    },
  }
}
