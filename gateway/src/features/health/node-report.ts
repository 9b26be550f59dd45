/**
 * Each node stores a report of its version, config, tools and models. Gateways read these reports, because a gateway
 * itself loads no tools and calls no model or MCP server.
 */
import { hostname } from 'node:os'
import type { Config, Health, NodeReport } from '@turnkeep/contracts'
import { hasReport, writeReport } from '@turnkeep/db'
import { Toolbox } from '@turnkeep/runtime'
import { Context, Effect, Latch, Option, type Scope } from 'effect'
import { Tooling } from '../../core/attempts/tooling.ts'
import { query } from '../../core/database/store.ts'
import { Hints } from '../../core/hints/hints.ts'
import type { NodeServices } from '../../core/node/node.ts'
import { ActiveConfig, NodeInfo, NodeStatus } from '../../core/node/node.ts'
import { startWorker } from '../../core/node/worker.ts'
import { fingerprintOf } from '../config-drift/feature.ts'
import { Telemetry } from '../telemetry/telemetry.ts'
import { examineModels } from './models.ts'

const REPORT_INTERVAL_MS = 2000
/** Providers are probed only on request, and the result stays in the report for this long. */
const MAX_PROBE_AGE_MS = 3000

export const startReporting: Effect.Effect<void, never, NodeServices | Scope.Scope> = Effect.gen(
  function* () {
    const [{ id, version }, active, status] = [yield* NodeInfo, yield* ActiveConfig, yield* NodeStatus]
    const [hints, recorder] = [yield* Hints, yield* Telemetry]
    /** Only a node that runs turns has tools. */
    const tooling = Option.getOrUndefined(yield* Effect.serviceOption(Tooling))
    const wakeUp = Latch.makeUnsafe()
    let areModelsWanted = false

    let examined: { config: Config; models: Record<string, Health>; at: number } | undefined
    let lastWritten = ''

    const modelsOf = Effect.fnUntraced(function* (config: Config) {
      if (examined && (examined.config !== config || performance.now() - examined.at > MAX_PROBE_AGE_MS))
        examined = undefined
      if (!examined && areModelsWanted) {
        const models = yield* Effect.promise(() => examineModels(config, active.secrets, recorder?.lastCalls))
        examined = { config, models, at: performance.now() }
      }
      areModelsWanted = false
      return examined?.models
    })

    const updateReport = Effect.gen(function* () {
      const report: NodeReport = { version, host: hostname(), config: fingerprintOf(active.config) }
      if (tooling) {
        const { config, services } = yield* tooling.borrow
        const models = yield* modelsOf(config)
        const inventory = yield* Context.get(services, Toolbox).inventory
        report.runtime = {
          slots: config.runtime.slots,
          isOutdated: status.restrictions.isOutdated,
          models,
          ...inventory,
        }
      }
      const text = JSON.stringify(report)
      if (text === lastWritten && (yield* query((db) => hasReport(db, id)))) return
      yield* query((db) => writeReport(db, id, report))
      lastWritten = text
    })

    if (tooling)
      yield* hints.listen('examine', 'models', () => {
        areModelsWanted = true
        wakeUp.openUnsafe()
      })
    yield* startWorker({
      name: 'Reporting on this node',
      run: Effect.scoped(updateReport),
      pause: REPORT_INTERVAL_MS,
      wakeUp,
    })
  },
)
