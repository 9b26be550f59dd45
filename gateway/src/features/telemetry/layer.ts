import type { TracingConfig } from '@turnkeep/contracts'
import { redact } from '@turnkeep/runtime'
import { Effect, Layer } from 'effect'
import { Self } from '../../core/node/node.ts'
import { createMetrics } from './metrics.ts'
import { createRecorder, Telemetry } from './telemetry.ts'

const tracerFor = Effect.fnUntraced(function* (tracing: TracingConfig) {
  const self = yield* Self
  const fork = Effect.runForkWith(yield* Effect.context())
  const onHealth = (problem: string | undefined): void =>
    void fork(
      problem === undefined
        ? Effect.logInfo('The collector takes traces again')
        : Effect.logWarning('Traces are being dropped', { reason: redact(problem, self.secrets) }),
    )
  return yield* Effect.acquireRelease(
    Effect.promise(async () => (await import('./tracer.ts')).openTracer(tracing, self, onHealth)),
    ({ close }) => Effect.promise(close),
  )
})

export const telemetry: Layer.Layer<never, never, Self> = Layer.effect(
  Telemetry,
  Effect.gen(function* () {
    const { config, version, role } = yield* Self
    const metrics = createMetrics()
    metrics.info.set({ version, role }, 1)
    return createRecorder(metrics, config.tracing && (yield* tracerFor(config.tracing)))
  }),
)
