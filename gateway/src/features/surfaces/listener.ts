/** One gateway at a time listens to a surface, and the others stand by. The one that listens records its health. */
import { messageOf, quote, type SurfaceHealth, type SurfaceStatus } from '@turnkeep/contracts'
import { advanceCursors, closeAlert, holdListener, raiseAlert } from '@turnkeep/db'
import { redact } from '@turnkeep/runtime'
import { Effect, Fiber, Latch, type Scope } from 'effect'
import { query, type Store } from '../../core/database/store.ts'
import { Hints } from '../../core/hints/hints.ts'
import { Self } from '../../core/node/node.ts'
import { unlessHeld } from '../../core/node/status.ts'
import { every, logFailures } from '../../core/node/worker.ts'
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
const LONGEST_DETAIL = 1000

type Health = Pick<SurfaceHealth, 'status' | 'detail'>

export interface Listener {
  start: Effect.Effect<void, never, Store | Hints | Self | Scope.Scope>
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

  const listen = Effect.gen(function* () {
    for (let pauseMs = FIRST_PAUSE_MS; surface.listen; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
      const startedAt = performance.now()
      const reason = yield* Effect.tryPromise({
        try: async (signal) => surface.listen?.(signal),
        catch: messageOf,
      }).pipe(Effect.as('It stopped listening.'), Effect.catch(Effect.succeed))
      report('down', reason)
      if (performance.now() - startedAt > LONGEST_PAUSE_MS) pauseMs = FIRST_PAUSE_MS
      yield* Effect.sleep(pauseMs)
      sequencer.fallBehind()
    }
  })

  const serve = Effect.gen(function* () {
    const advance = Effect.suspend(() =>
      isInStep() ? query((db) => advanceCursors(db, ref, CURSOR_LAG_MS)) : Effect.void,
    )
    yield* every(CURSOR_LAG_MS, 'Advancing cursors', advance)
    if (settings.alerts !== undefined)
      yield* every(ALERTS_MS, 'Posting alerts', postAlerts(ref, settings.alerts))
    yield* Effect.forkScoped(sequencer.keepUp(isConnected))
    yield* listen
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
    const { id: nodeId, secrets } = yield* Self
    const trouble = reported.status === 'ok' ? sequencer.trouble() : undefined
    const detail = trouble ?? reported.detail
    const health: Health = {
      status: trouble ? 'degraded' : reported.status,
      detail: detail && redact(detail, secrets).slice(0, LONGEST_DETAIL),
    }
    const isHeld = yield* query((db) =>
      holdListener(db, { ...ref, nodeId }, { ...health, isInStep: isInStep() }),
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

  const round = Effect.andThen(changed.close, logFailures('Holding a surface', unlessHeld(renew)))
  const pause = Effect.timeoutOption(changed.await, RENEW_MS)
  return {
    report,
    isListening: () => duty !== undefined && duty.pollUnsafe() === undefined,
    start: round.pipe(
      Effect.andThen(Effect.forkScoped(Effect.forever(Effect.andThen(pause, round)))),
      Effect.asVoid,
    ),
  }
}
