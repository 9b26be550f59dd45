/** A gateway loads no tools and meets no model or MCP server, so each node writes down what it has. */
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

const REPORT_MS = 2000
/** Providers are asked only when someone wants to know, and what they said is reported for this long. */
const FRESH_MS = 3000

export const startReporting: Effect.Effect<void, never, NodeServices | Scope.Scope> = Effect.gen(
  function* () {
    const [{ id, version }, active, status] = [yield* NodeInfo, yield* ActiveConfig, yield* NodeStatus]
    const [hints, recorder] = [yield* Hints, yield* Telemetry]
    /** Only a node that runs turns has tools. */
    const tooling = Option.getOrUndefined(yield* Effect.serviceOption(Tooling))
    const wakeUp = Latch.makeUnsafe()
    let areModelsWanted = false

    let examined: { config: Config; models: Record<string, Health>; at: number } | undefined
    let written = ''

    const modelsOf = Effect.fnUntraced(function* (config: Config) {
      if (examined && (examined.config !== config || performance.now() - examined.at > FRESH_MS))
        examined = undefined
      if (!examined && areModelsWanted) {
        const models = yield* Effect.promise(() => examineModels(config, active.secrets, recorder?.lastCalls))
        examined = { config, models, at: performance.now() }
      }
      areModelsWanted = false
      return examined?.models
    })

    const renew = Effect.gen(function* () {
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
      if (text === written && (yield* query((db) => hasReport(db, id)))) return
      yield* query((db) => writeReport(db, id, report))
      written = text
    })

    if (tooling)
      yield* hints.listen('examine', 'models', () => {
        areModelsWanted = true
        wakeUp.openUnsafe()
      })
    yield* startWorker({
      name: 'Reporting on this node',
      run: Effect.scoped(renew),
      pause: REPORT_MS,
      wakeUp,
    })
  },
)
