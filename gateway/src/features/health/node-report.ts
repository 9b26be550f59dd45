/** A gateway loads no tools and meets no model or MCP server, so each node writes down what it has. */
import { hostname } from 'node:os'
import type { Config, Health, NodeReport } from '@turnkeep/contracts'
import { hasReport, writeReport } from '@turnkeep/db'
import { Toolbox } from '@turnkeep/runtime'
import { Context, Effect, Latch, type Scope } from 'effect'
import type { Tooling } from '../../core/attempts/tooling.ts'
import { query, type Store } from '../../core/database/store.ts'
import { Hints } from '../../core/hints/hints.ts'
import { Self } from '../../core/node/node.ts'
import { logFailures } from '../../core/node/worker.ts'
import { fingerprintOf } from '../config-drift/feature.ts'
import { Telemetry } from '../telemetry/telemetry.ts'
import { examineModels } from './models.ts'

const REPORT_MS = 2000
/** Providers are asked only when someone wants to know, and what they said is reported for this long. */
const FRESH_MS = 3000

export const keepReporting = Effect.fnUntraced(function* (
  tooling: Tooling['Service'] | undefined,
): Effect.fn.Return<void, never, Self | Store | Hints | Scope.Scope> {
  const [self, hints, recorder] = [yield* Self, yield* Hints, yield* Telemetry]
  const { id, version, secrets, restraints } = self
  const wanted = Latch.makeUnsafe()
  let examined: { config: Config; models: Record<string, Health>; at: number } | undefined
  let written = ''

  const modelsOf = Effect.fnUntraced(function* (config: Config) {
    if (examined && (examined.config !== config || performance.now() - examined.at > FRESH_MS))
      examined = undefined
    if (!examined && wanted.isOpen()) {
      const models = yield* Effect.promise(() => examineModels(config, secrets, recorder?.lastCalls))
      examined = { config, models, at: performance.now() }
    }
    wanted.closeUnsafe()
    return examined?.models
  })

  const renew = Effect.gen(function* () {
    const report: NodeReport = { version, host: hostname(), config: fingerprintOf(self.config) }
    if (tooling) {
      const { config, services } = yield* tooling.borrow
      const models = yield* modelsOf(config)
      const inventory = yield* Context.get(services, Toolbox).inventory
      report.runtime = {
        slots: config.runtime.slots,
        isOutdated: restraints.isOutdated,
        models,
        ...inventory,
      }
    }
    const text = JSON.stringify(report)
    if (text === written && (yield* query((db) => hasReport(db, id)))) return
    yield* query((db) => writeReport(db, id, report))
    written = text
  })

  if (tooling) yield* hints.listen('examine', 'models', () => wanted.openUnsafe())
  yield* logFailures('Reporting on this node', Effect.scoped(renew)).pipe(
    Effect.andThen(Effect.timeoutOption(wanted.await, REPORT_MS)),
    Effect.forever,
    Effect.forkScoped,
  )
})
