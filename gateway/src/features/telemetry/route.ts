/** The metrics span workspaces, and are wanted most when the database is away. So no stored token opens them. */
import { workspacesOf } from '@turnkeep/contracts'
import { readLevels } from '@turnkeep/db'
import { Effect, Option } from 'effect'
import { refuse } from '../../access/refusal.ts'
import { bearerOf, isSameSecret } from '../../core/api/authenticate.ts'
import { problemResponse } from '../../core/api/respond.ts'
import type { App } from '../../core/api/route.ts'
import { query, type Store } from '../../core/database/store.ts'
import { Membership } from '../../core/node/membership.ts'
import { Self } from '../../core/node/node.ts'
import { Telemetry } from './telemetry.ts'

export const addMetrics = Effect.fnUntraced(function* (
  app: App,
): Effect.fn.Return<void, never, Self | Store | Membership> {
  const [self, membership, recorder] = [yield* Self, yield* Membership, yield* Telemetry]
  if (!recorder) return
  const { metrics } = recorder
  const run = Effect.runPromiseWith(yield* Effect.context<Store>())

  app.get('/metrics', async (exchange) => {
    const given = bearerOf(exchange.env.incoming) ?? ''
    if (![self.token, self.config.metrics.token].some((token) => token && isSameSecret(given, token))) {
      const advice =
        'Send the config’s metrics.token or the server’s own token, as "Authorization: Bearer TOKEN".'
      return problemResponse(exchange, refuse('unauthorized', advice))
    }
    const levels = membership.isAlive()
      ? Option.getOrUndefined(await run(Effect.option(query(readLevels))))
      : undefined
    metrics.setLevels(levels ? workspacesOf(self.config) : [], levels ?? [])
    metrics.databaseUp.set(levels ? 1 : 0)
    metrics.memory.set(process.memoryUsage.rss())
    return exchange.body(await metrics.registry.metrics(), 200, {
      'content-type': metrics.registry.contentType,
    })
  })
})
