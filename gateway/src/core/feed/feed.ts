/**
 * One subscriber's view of a conversation: a snapshot, each stored event past its cursor once and in order,
 * and the deltas between them. Events are read only as fast as the subscriber takes them.
 */
import type { Delta, Snapshot, TranscriptEvent } from '@turnkeep/contracts'
import { readNextEvents, type SnapshotRows } from '@turnkeep/db'
import { Effect, Queue, type Scope } from 'effect'
import type { Caller } from '../../access/caller.ts'
import type { Refusal } from '../../access/refusal.ts'
import { notFound, refuse } from '../../access/refusal.ts'
import { maySee } from '../../access/visibility.ts'
import type { StoreError, StoreServices } from '../database/store.ts'
import { query, retryWhileUnavailable, type Store } from '../database/store.ts'
import { Hints } from '../hints/hints.ts'
import { openSnapshot, toSnapshot } from './conversations.ts'
import { createDeltaFilter } from './delta-filter.ts'
import { TranscriptWatch } from './transcript-watch.ts'

const PAGE = 500
/**
 * The most notices that wait for a slow subscriber. A dropped delta is asked for again, and `latest` remembers how
 * far the transcript has grown.
 */
const MAX_WAITING = 4096
const ASK_AGAIN_MS = 1000

export interface Subscriber<E> {
  /** Gets every type of event. Hiding some from the caller is the subscriber's business. */
  event(event: TranscriptEvent): Effect.Effect<void, E>
  delta(delta: Delta): Effect.Effect<void, E>
}

export interface Feed {
  snapshot: Snapshot
  /** Fails with a refusal once the caller may no longer see the conversation. */
  run<E>(subscriber: Subscriber<E>): Effect.Effect<never, E | Refusal, Store>
}

/**
 * A conversation that the caller may not follow is refused here, before any stream has begun. A caller that has
 * only just written to the conversation passes it as `known`, which saves a read. That write must have
 * recorded the opening.
 */
export const openFeed: (
  caller: Caller,
  id: string,
  after: number,
  known?: SnapshotRows,
) => Effect.Effect<Feed, StoreError, StoreServices | TranscriptWatch | Scope.Scope> = Effect.fnUntraced(
  function* (caller, id, after, known) {
    const hints = yield* Hints
    const key = id.toLowerCase()
    const waiting = yield* Queue.sliding<number | Delta>(MAX_WAITING)
    let latest = 0
    let lastStored: readonly TranscriptEvent[] = []
    // Listening starts before the snapshot, so that nothing falls between the two. `known` is a moment
    // older, and the watch's poll finds whatever that misses.
    yield* (yield* TranscriptWatch).onGrowth(key, (lastSeq) => {
      latest = lastSeq
      Queue.offerUnsafe(waiting, lastSeq)
    })
    yield* hints.listen('stored', key, ({ events }) => {
      lastStored = events
    })
    yield* hints.listen('delta', key, ({ delta }) => Queue.offerUnsafe(waiting, delta))

    const rows = known ?? (yield* openSnapshot(caller, id))
    const { conversation } = rows
    if (after > conversation.lastSeq) {
      return yield* refuse(
        'invalid_request',
        `after: The transcript ends at ${conversation.lastSeq}. Start from there or before.`,
      )
    }
    const running = rows.openTurns.find((turn) => turn.status === 'running')
    const filter = createDeltaFilter(running)
    let cursor = after
    let askedAt = Number.NEGATIVE_INFINITY

    function askForDraft(): void {
      if (performance.now() - askedAt < ASK_AGAIN_MS) return
      askedAt = performance.now()
      hints.publish({ kind: 'draftWanted', key })
    }

    function nextEvents(limit: number): Effect.Effect<readonly TranscriptEvent[], never, Store> {
      if (lastStored[0]?.seq === cursor + 1) return Effect.succeed(lastStored.slice(0, limit))
      return retryWhileUnavailable(query((db) => readNextEvents(db, conversation, cursor, limit)))
    }

    function run<E>(subscriber: Subscriber<E>): Effect.Effect<never, E | Refusal, Store> {
      /**
       * Sends the events up to `target` and no further, so that events and deltas keep the order in which they
       * happened.
       */
      const catchUp = Effect.fnUntraced(function* (target: number) {
        while (cursor < target) {
          const events = yield* nextEvents(Math.min(PAGE, target - cursor))
          if (events.length === 0) return
          for (const event of events) {
            if (event.seq > conversation.lastSeq) {
              // A handoff is the only change to a conversation that alters who may see it.
              const isHandedOutOfSight =
                event.type === 'conversation.handoff' &&
                !maySee(caller, 'conversation', { ...conversation, agent: event.data.to })
              if (isHandedOutOfSight) return yield* notFound('conversation', id)
              filter.observe(event)
            }
            cursor = event.seq
            yield* subscriber.event(event)
          }
        }
      })

      const relay = Effect.fnUntraced(function* (delta: Delta) {
        // The hint that announced this delta's attempt may have been lost.
        if (!filter.knows(delta)) yield* catchUp(cursor + PAGE)
        const fresh = filter.admit(delta)
        if (fresh === 'gap') askForDraft()
        else if (fresh) yield* subscriber.delta(fresh)
      })

      return Effect.gen(function* () {
        yield* catchUp(conversation.lastSeq)
        if (running) askForDraft()
        while (true) {
          for (const next of yield* Queue.takeAll(waiting))
            yield* typeof next === 'number' ? catchUp(next) : relay(next)
          if (Queue.sizeUnsafe(waiting) === 0) yield* catchUp(latest)
          // An idle subscriber keeps no events in memory.
          if (cursor >= latest) lastStored = []
        }
      })
    }

    return { snapshot: toSnapshot(rows), run }
  },
)
