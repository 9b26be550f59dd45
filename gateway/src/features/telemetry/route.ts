import { workspacesOf } from '@turnkeep/contracts'
import { readBacklogs } from '@turnkeep/db'
import { Effect, Option } from 'effect'
import { refuse } from '../../access/refusal.ts'
import { isSameSecret } from '../../access/secrets.ts'
import { bearerOf } from '../../core/api/authenticate.ts'
import { failRefused } from '../../core/api/refusal-limit.ts'
import type { NodeRoute } from '../../core/api/route.ts'
import { query } from '../../core/database/store.ts'
import { Membership } from '../../core/node/membership.ts'
import { ActiveConfig, NodeInfo } from '../../core/node/node.ts'
import { Telemetry } from './telemetry.ts'

/** No stored token opens this route: the metrics span workspaces, and are needed most when the database is down. */
export const metricsRoute: NodeRoute = {
  path: '/metrics',
  handle: Effect.fnUntraced(function* (exchange) {
    const [{ config }, node, recorder] = [yield* ActiveConfig, yield* NodeInfo, yield* Telemetry]
    const given = bearerOf(exchange.env.incoming) ?? ''
    if (![node.token, config.metrics.token].some((token) => token && isSameSecret(given, token)))
      return yield* failRefused(
        exchange.env.incoming,
        refuse(
          'unauthorized',
          'Send the config’s metrics.token or the server’s own token, as "Authorization: Bearer TOKEN".',
        ),
      )
    if (!recorder) return yield* Effect.die(new Error('The telemetry service has not started'))
    const { metrics } = recorder
    const backlogs = (yield* Membership).isAlive()
      ? Option.getOrUndefined(yield* Effect.option(query(readBacklogs)))
      : undefined
    metrics.setBacklogs(backlogs ? workspacesOf(config) : [], backlogs ?? [])
    metrics.databaseUp.set(backlogs ? 1 : 0)
    metrics.memory.set(process.memoryUsage.rss())
    const text = yield* Effect.promise(() => metrics.registry.metrics())
    return exchange.body(text, 200, { 'content-type': metrics.registry.contentType })
  }),
}
