/**
 * Lets a surface acknowledge each event in time, and still only after a commit. Most events are processed at once. One
 * that has to wait, for a file or for the message before it, is stored as it came and removed when it is done. If that
 * fails or its process dies, the gateway that listens processes it again.
 */
import { randomUUID } from 'node:crypto'
import { formatDuration, messageOf, quote } from '@turnkeep/contracts'
import {
  claimSlowEvents,
  insertSlowEvent,
  postponeSlowEvent,
  raiseAlert,
  removeSlowEvent,
} from '@turnkeep/db'
import { redact } from '@turnkeep/runtime'
import { Effect, Fiber, Option, type Scope } from 'effect'
import { query } from '../../core/database/store.ts'
import { ActiveConfig, NodeInfo, type NodeServices } from '../../core/node/node.ts'
import { every, logFailures } from '../../core/node/worker.ts'
import type { OpenedSurface } from './opened.ts'

/** Slack wants an acknowledgement within 3 s, and storing the event takes some of that. */
const STORE_AFTER_MS = 1000
const RETRY_INTERVAL_MS = 2000
const RETRY_BATCH = 100

export interface SlowEvents {
  accept(event: unknown, sender: string | undefined): Effect.Effect<void, Error, NodeServices>
  /** For as long as this gateway listens. */
  retryUnfinished: Effect.Effect<void, never, NodeServices | Scope.Scope>
}

export const createSlowEvents: (
  opened: OpenedSurface,
) => Effect.Effect<SlowEvents, never, Scope.Scope | NodeInfo> = Effect.fnUntraced(function* ({
  name,
  ref,
  surface,
  settings,
}) {
  const scope = yield* Effect.scope
  const owner = { ...ref, nodeId: (yield* NodeInfo).id }

  const start = (event: unknown): Effect.Effect<Fiber.Fiber<void, Error>> =>
    Effect.forkIn(
      Effect.tryPromise({
        async try() {
          if (!surface.processEvent) throw new Error('A surface that calls acceptEvent needs processEvent.')
          await surface.processEvent(event)
        },
        catch: (error) => new Error(messageOf(error)),
      }),
      scope,
      { startImmediately: true },
    )

  const postpone = Effect.fnUntraced(function* (id: string, { message }: Error) {
    const reason = redact(message, (yield* ActiveConfig).secrets)
    yield* Effect.logWarning('A surface’s event has to wait', { surface: name, reason })
    yield* query((db) => postponeSlowEvent(db, ref, id))
  })

  function removeWhenDone(id: string, work: Fiber.Fiber<void, Error>) {
    const finish = Effect.matchEffect(Fiber.join(work), {
      onSuccess: () => query((db) => removeSlowEvent(db, ref, id)),
      onFailure: (error) => postpone(id, error),
    })
    return Effect.forkIn(logFailures('Finishing a surface’s event', finish), scope)
  }

  const giveUp = Effect.fnUntraced(function* (id: string) {
    const detail = `${quote(name)} gave up a message that it could not take within ${formatDuration(settings.catchUp.within)}. The log says why.`
    const alert = { workspaceId: ref.workspaceId, kind: 'surface', target: `${name} event`, detail } as const
    yield* query((db) => raiseAlert(db, alert))
    yield* query((db) => removeSlowEvent(db, ref, id))
  })

  const retry = Effect.gen(function* () {
    for (const { id, event, createdAt } of yield* query((db) => claimSlowEvents(db, owner, RETRY_BATCH))) {
      if (Date.now() - createdAt.getTime() > settings.catchUp.within) yield* giveUp(id)
      else yield* removeWhenDone(id, yield* start(event))
    }
  })

  return {
    accept: Effect.fnUntraced(function* (event, sender) {
      const position = performance.timeOrigin + performance.now()
      const work = yield* start(event)
      if (Option.isSome(yield* Effect.timeoutOption(Fiber.join(work), STORE_AFTER_MS))) return
      const row = { id: randomUUID(), event, sender: sender ?? null, position }
      yield* Effect.matchEffect(
        query((db) => insertSlowEvent(db, owner, row)),
        { onSuccess: () => removeWhenDone(row.id, work), onFailure: () => Fiber.join(work) },
      )
    }),
    retryUnfinished: surface.processEvent
      ? every(RETRY_INTERVAL_MS, 'Processing a surface’s stored events', retry)
      : Effect.void,
  }
})
