/**
 * One gateway at a time has the lease to listen to a surface, and the others stand by. The listening gateway keeps
 * the connection open, reconnects, and records the surface's health.
 */
import { messageOf, quote, type SurfaceHealth, type SurfaceStatus } from '@turnkeep/contracts'
import { advanceCursors, closeAlert, raiseAlert, renewListenerLease } from '@turnkeep/db'
import { redact } from '@turnkeep/runtime'
import { Effect, Fiber, Latch, Schedule, type Scope } from 'effect'
import { query } from '../../core/database/store.ts'
import { Hints } from '../../core/hints/hints.ts'
import type { NodeServices } from '../../core/node/node.ts'
import { ActiveConfig, NodeInfo } from '../../core/node/node.ts'
import { unlessHeld } from '../../core/node/restrictions.ts'
import { every, startWorker } from '../../core/node/worker.ts'
import { postAlerts } from '../outbox/alerts.ts'
import type { CatchUp } from './catching-up.ts'
import type { OpenedSurface } from './opened.ts'
import type { SlowEvents } from './slow-events.ts'

const LEASE_RENEWAL_MS = 1000
const ALERT_INTERVAL_MS = 1000
const CURSOR_LAG_MS = 10_000
/** A connection counts as caught up only after this long, by when the surface has called `catchUp` if it needs to. */
const MIN_CONNECTED_MS = 1500
const MIN_RECONNECT_WAIT_MS = 1000
const MAX_RECONNECT_WAIT_MS = 300_000
const reconnectBackoff = Schedule.min([
  Schedule.exponential(2 * MIN_RECONNECT_WAIT_MS),
  Schedule.spaced(MAX_RECONNECT_WAIT_MS),
])
const MAX_DETAIL_CHARS = 1000

type Health = Pick<SurfaceHealth, 'status' | 'detail'>

export interface Listener {
  start: Effect.Effect<void, never, NodeServices | Scope.Scope>
  report(status: SurfaceStatus, detail?: string): void
  isListening(): boolean
}

export function createListener(
  { name, ref, surface, settings }: OpenedSurface,
  catchUp: CatchUp,
  slowEvents: SlowEvents,
): Listener {
  const changed = Latch.makeUnsafe()
  const unstarted: Health = {
    status: surface.listen ? 'starting' : surface.handle ? 'ok' : 'unknown',
    detail: null,
  }
  let reported = { ...unstarted, at: 0 }
  let recorded: Health | undefined
  let listeningFiber: Fiber.Fiber<unknown> | undefined

  function report(status: Health['status'], detail?: string): void {
    const isSame = status === reported.status
    reported = { status, detail: detail ?? null, at: isSame ? reported.at : performance.now() }
    if (status !== 'starting') catchUp.wake()
    changed.openUnsafe()
  }

  const isConnected = (): boolean => reported.status === 'ok' || reported.status === 'degraded'
  const isCaughtUp = (): boolean =>
    listeningFiber !== undefined &&
    reported.status === 'ok' &&
    performance.now() - reported.at > MIN_CONNECTED_MS &&
    catchUp.isCaughtUp()

  /** Listens until the connection fails, and gives how many milliseconds that took. */
  const listenOnce = Effect.gen(function* () {
    const startedAt = performance.now()
    const reason = yield* Effect.tryPromise({
      try: async (signal) => surface.listen?.(signal),
      catch: messageOf,
    }).pipe(Effect.as('It stopped listening.'), Effect.catch(Effect.succeed))
    report('down', reason)
    return performance.now() - startedAt
  })
  const listenAgain = Effect.andThen(Effect.sync(catchUp.fallBehind), listenOnce)
  /** The back-off starts again from the beginning after a connection that lasted. */
  const reconnect = Effect.repeat(listenAgain, {
    schedule: reconnectBackoff,
    until: (lastedMs) => lastedMs > MAX_RECONNECT_WAIT_MS,
  })
  const listen = Effect.andThen(listenOnce, Effect.forever(Effect.delay(reconnect, MIN_RECONNECT_WAIT_MS)))

  const runAsListener = Effect.gen(function* () {
    const advance = Effect.suspend(() =>
      isCaughtUp() ? query((db) => advanceCursors(db, ref, CURSOR_LAG_MS)) : Effect.void,
    )
    yield* every(CURSOR_LAG_MS, 'Advancing cursors', advance)
    if (settings.alerts !== undefined)
      yield* every(ALERT_INTERVAL_MS, 'Posting alerts', postAlerts(ref, settings.alerts))
    yield* catchUp.keepUp(isConnected)
    yield* slowEvents.retryUnfinished
    if (surface.listen) yield* listen
    return yield* Effect.never
  }).pipe(Effect.scoped)

  const announceHealth = Effect.fnUntraced(function* ({ status, detail }: Health) {
    const alert = { workspaceId: ref.workspaceId, kind: 'surface', target: name } as const
    if (status === 'down')
      yield* query((db) => raiseAlert(db, { ...alert, detail: `${quote(name)} is down. ${detail}` }))
    else if (isConnected()) yield* query((db) => closeAlert(db, alert, null))
    if (status === 'down' || reported.status === 'degraded')
      yield* Effect.logWarning(`A surface is ${status}`, { surface: name, detail })
    else if (status === 'ok') yield* Effect.logInfo('A surface is connected', { surface: name })
  })

  const renewLease = Effect.gen(function* () {
    const [{ id: nodeId }, { secrets }] = [yield* NodeInfo, yield* ActiveConfig]
    const problem = reported.status === 'ok' ? catchUp.problem() : undefined
    const detail = problem ?? reported.detail
    const health: Health = {
      status: problem ? 'degraded' : reported.status,
      detail: detail && redact(detail, secrets).slice(0, MAX_DETAIL_CHARS),
    }
    const ownsLease = yield* query((db) =>
      renewListenerLease(db, { ...ref, nodeId }, { ...health, isCaughtUp: isCaughtUp() }),
    )
    if (!ownsLease) {
      if (listeningFiber) yield* Fiber.interrupt(listeningFiber)
      listeningFiber = undefined
      recorded = undefined
      reported = { ...unstarted, at: 0 }
      return
    }
    if (!listeningFiber) {
      listeningFiber = yield* Effect.forkScoped(runAsListener)
      ;(yield* Hints).deliver({ kind: 'delivery', key: 'due' })
    }
    if (health.status !== recorded?.status || health.detail !== recorded.detail) yield* announceHealth(health)
    recorded = health
  })

  return {
    report,
    isListening: () => listeningFiber !== undefined && listeningFiber.pollUnsafe() === undefined,
    start: startWorker({
      name: 'Holding a surface',
      run: unlessHeld(renewLease),
      pause: LEASE_RENEWAL_MS,
      wakeUp: changed,
      awaitFirstRun: true,
    }),
  }
}
