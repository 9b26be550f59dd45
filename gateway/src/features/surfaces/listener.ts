/** One gateway at a time listens to a surface, and the others stand by. The one that listens records its health. */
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
import type { OpenedSurface } from './opened.ts'
import type { Sequencer } from './sequencer.ts'

const RENEW_MS = 1000
const ALERTS_MS = 1000
const CURSOR_LAG_MS = 10_000
/** A connection counts only once it has stood this long, so that its `catchUp` has come. */
const STEADY_MS = 1500
const FIRST_PAUSE_MS = 1000
const LONGEST_PAUSE_MS = 300_000
const reconnectBackoff = Schedule.min([
  Schedule.exponential(2 * FIRST_PAUSE_MS),
  Schedule.spaced(LONGEST_PAUSE_MS),
])
const LONGEST_DETAIL = 1000

type Health = Pick<SurfaceHealth, 'status' | 'detail'>

export interface Listener {
  start: Effect.Effect<void, never, NodeServices | Scope.Scope>
  report(status: SurfaceStatus, detail?: string): void
  isListening(): boolean
}

export function createListener(
  { name, ref, surface, settings }: OpenedSurface,
  sequencer: Sequencer,
): Listener {
  const changed = Latch.makeUnsafe()
  const unstarted: Health = {
    status: surface.listen ? 'starting' : surface.handle ? 'ok' : 'unknown',
    detail: null,
  }
  let reported = { ...unstarted, at: 0 }
  let recorded: Health | undefined
  let duty: Fiber.Fiber<unknown> | undefined

  function report(status: Health['status'], detail?: string): void {
    const isSame = status === reported.status
    reported = { status, detail: detail ?? null, at: isSame ? reported.at : performance.now() }
    if (status !== 'starting') sequencer.wake()
    changed.openUnsafe()
  }

  const isConnected = (): boolean => reported.status === 'ok' || reported.status === 'degraded'
  const isInStep = (): boolean =>
    duty !== undefined &&
    reported.status === 'ok' &&
    performance.now() - reported.at > STEADY_MS &&
    sequencer.isInStep()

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
  const listenAgain = Effect.andThen(Effect.sync(sequencer.fallBehind), listenOnce)
  /** The back-off starts afresh after a connection that lasted. */
  const reconnect = Effect.repeat(listenAgain, {
    schedule: reconnectBackoff,
    until: (lastedMs) => lastedMs > LONGEST_PAUSE_MS,
  })
  const listen = Effect.andThen(listenOnce, Effect.forever(Effect.delay(reconnect, FIRST_PAUSE_MS)))

  const serve = Effect.gen(function* () {
    const advance = Effect.suspend(() =>
      isInStep() ? query((db) => advanceCursors(db, ref, CURSOR_LAG_MS)) : Effect.void,
    )
    yield* every(CURSOR_LAG_MS, 'Advancing cursors', advance)
    if (settings.alerts !== undefined)
      yield* every(ALERTS_MS, 'Posting alerts', postAlerts(ref, settings.alerts))
    yield* sequencer.keepUp(isConnected)
    if (surface.listen) yield* listen
    return yield* Effect.never
  }).pipe(Effect.scoped)

  const announce = Effect.fnUntraced(function* ({ status, detail }: Health) {
    const alert = { workspaceId: ref.workspaceId, kind: 'surface', target: name } as const
    if (status === 'down')
      yield* query((db) => raiseAlert(db, { ...alert, detail: `${quote(name)} is down. ${detail}` }))
    else if (isConnected()) yield* query((db) => closeAlert(db, alert, null))
    if (status === 'down' || reported.status === 'degraded')
      yield* Effect.logWarning(`A surface is ${status}`, { surface: name, detail })
    else if (status === 'ok') yield* Effect.logInfo('A surface is connected', { surface: name })
  })

  const renew = Effect.gen(function* () {
    const [{ id: nodeId }, { secrets }] = [yield* NodeInfo, yield* ActiveConfig]
    const trouble = reported.status === 'ok' ? sequencer.trouble() : undefined
    const detail = trouble ?? reported.detail
    const health: Health = {
      status: trouble ? 'degraded' : reported.status,
      detail: detail && redact(detail, secrets).slice(0, LONGEST_DETAIL),
    }
    const isHeld = yield* query((db) =>
      renewListenerLease(db, { ...ref, nodeId }, { ...health, isInStep: isInStep() }),
    )
    if (!isHeld) {
      if (duty) yield* Fiber.interrupt(duty)
      duty = undefined
      recorded = undefined
      reported = { ...unstarted, at: 0 }
      return
    }
    if (!duty) {
      duty = yield* Effect.forkScoped(serve)
      ;(yield* Hints).deliver({ kind: 'delivery', key: 'due' })
    }
    if (health.status !== recorded?.status || health.detail !== recorded.detail) yield* announce(health)
    recorded = health
  })

  return {
    report,
    isListening: () => duty !== undefined && duty.pollUnsafe() === undefined,
    start: startWorker({
      name: 'Holding a surface',
      run: unlessHeld(renew),
      pause: RENEW_MS,
      wakeUp: changed,
      awaitFirstRun: true,
    }),
  }
}
