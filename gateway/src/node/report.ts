/** A gateway loads no tools and meets no MCP server, so each node writes down what it has. */
import type { NodeReport } from '@turnkeep/contracts'
import { hasReport, writeReport } from '@turnkeep/db'
import { Toolbox } from '@turnkeep/runtime'
import { Context, Effect, type Scope } from 'effect'
import type { Tooling } from '../reload/tooling.ts'
import { query, type Store } from '../store.ts'
import { every } from './chores.ts'
import { Self } from './self.ts'

const REPORT_MS = 2000

export const keepReporting = Effect.fnUntraced(function* (
  tooling: Tooling['Service'] | undefined,
): Effect.fn.Return<void, never, Self | Store | Scope.Scope> {
  const { id, version } = yield* Self
  let written = ''
  const renew = Effect.gen(function* () {
    const report: NodeReport = { version }
    if (tooling) {
      const { config, services } = yield* tooling.borrow
      report.runtime = { slots: config.runtime.slots, ...(yield* Context.get(services, Toolbox).inventory) }
    }
    const text = JSON.stringify(report)
    if (text === written && (yield* query((db) => hasReport(db, id)))) return
    yield* query((db) => writeReport(db, id, report))
    written = text
  })
  yield* every(REPORT_MS, 'Reporting on this node', Effect.scoped(renew))
})
