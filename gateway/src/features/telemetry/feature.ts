import type { TracingConfig } from '@turnkeep/contracts'
import { redact } from '@turnkeep/runtime'
import { Context, Effect, Layer } from 'effect'
import { attemptStarted } from '../../core/attempts/attempt.ts'
import type { Transaction } from '../../core/database/store.ts'
import type { Feature } from '../../core/feature.ts'
import { messageAccepted } from '../../core/intake/intake.ts'
import { ActiveConfig, NodeInfo } from '../../core/node/node.ts'
import { turnEnded } from '../../core/turns/locked-conversation.ts'
import { createMetrics } from './metrics.ts'
import { metricsRoute } from './route.ts'
import type { Recorder } from './telemetry.ts'
import { createRecorder, Telemetry } from './telemetry.ts'

const tracerFor = Effect.fnUntraced(function* (tracing: TracingConfig) {
  const [node, { secrets }] = [yield* NodeInfo, yield* ActiveConfig]
  const fork = Effect.runForkWith(yield* Effect.context())
  const onHealth = (problem: string | undefined): void =>
    void fork(
      problem === undefined
        ? Effect.logInfo('The collector takes traces again')
        : Effect.logWarning('Traces are being dropped', { reason: redact(problem, secrets) }),
    )
  return yield* Effect.acquireRelease(
    Effect.promise(async () => (await import('./tracer.ts')).openTracer(tracing, node, onHealth)),
    ({ close }) => Effect.promise(close),
  )
})

const recorderLayer = Layer.effect(
  Telemetry,
  Effect.gen(function* () {
    const [active, { version, role }] = [yield* ActiveConfig, yield* NodeInfo]
    const { tracing } = active.config
    const metrics = createMetrics()
    metrics.info.set({ version, role }, 1)
    return createRecorder(metrics, tracing && (yield* tracerFor(tracing)), active)
  }),
)

/** Only what has committed is counted. */
function recordAfterCommit(
  { afterCommit, services }: Transaction,
  record: (recorder: Recorder) => void,
): void {
  const recorder = Context.get(services, Telemetry)
  if (recorder) afterCommit(() => record(recorder))
}

const hooks = [
  messageAccepted.on((conversation, { route, lineage }, accepted) => {
    const { workspaceId: workspace, agent } = conversation.row
    recordAfterCommit(conversation, (recorder) =>
      recorder.accepted({ ...accepted, workspace, agent, surface: route.surface, lineage }),
    )
  }),
  attemptStarted.on((turn) => Telemetry.useSync((recorder) => recorder?.attempt(turn))),
  turnEnded.on((conversation, turn) =>
    recordAfterCommit(conversation, (recorder) => recorder.ended(turn, conversation.row.agent)),
  ),
]
/** Prometheus metrics, and traces for an OpenTelemetry collector. */
export const telemetryFeature: Feature = {
  hooks,
  nodeRoutes: [metricsRoute],
  services: { everyNode: recorderLayer },
}
