/** Gives the sources of tools what they need of the node. */
import { workspacesOf } from '@turnkeep/contracts'
import { closeAlert, compareWithPeers, raiseAlert } from '@turnkeep/db'
import { redact } from '@turnkeep/runtime'
import { Effect, Queue, type Scope } from 'effect'
import type { NodeSourceContext } from '../core/attempts/tooling.ts'
import { query, retryWhileUnavailable, Store } from '../core/database/store.ts'
import type { NodeServices } from '../core/node/node.ts'
import { ActiveConfig, NodeInfo } from '../core/node/node.ts'
import { logFailures } from '../core/node/worker.ts'
import { credentialLink } from '../features/connections/credential-link.ts'
import { executorLink } from '../features/executors/calling.ts'

const MAX_WAITING_ALERTS = 1000

const logs = { debug: Effect.logDebug, info: Effect.logInfo, warn: Effect.logWarning }

export const sourceServices: Effect.Effect<NodeSourceContext, never, NodeServices | Scope.Scope> = Effect.gen(
  function* () {
    const [node, active] = [yield* NodeInfo, yield* ActiveConfig]
    const { id, version } = node
    const { secrets } = active
    const store = yield* Store
    const fork = Effect.runForkWith(yield* Effect.context())
    const alerts = yield* Queue.sliding<[string, string | null]>(MAX_WAITING_ALERTS)

    /** A source of tools serves all workspaces, so its alerts go to the workspace of the first agent. */
    const record = ([target, problem]: [string, string | null]): Effect.Effect<unknown, never, Store> => {
      const key = { workspaceId: workspacesOf(active.config)[0], kind: 'tool_source', target } as const
      const write = query<unknown>((db) =>
        problem === null
          ? closeAlert(db, key, null)
          : raiseAlert(db, { ...key, detail: redact(problem, secrets) }),
      )
      return logFailures('Recording an alert', retryWhileUnavailable(write))
    }
    yield* Queue.take(alerts).pipe(Effect.flatMap(record), Effect.forever, Effect.forkScoped)

    return {
      node,
      version,
      log(level, sentence, fields = {}) {
        const clean = Object.entries(fields).map(([name, value]) => [
          name,
          typeof value === 'string' ? redact(value, secrets) : value,
        ])
        fork(logs[level](redact(sentence, secrets), Object.fromEntries(clean)))
      },
      alert: (subject, problem) => void Queue.offerUnsafe(alerts, [subject, problem]),
      executors: yield* executorLink,
      credentials: yield* credentialLink,
      compareWithPeers: (fact, value) => compareWithPeers(store.sql, id, fact, value),
    } satisfies NodeSourceContext
  },
)
