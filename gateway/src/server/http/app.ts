import { API_PREFIX, openApiDocument, operationNames, operations, quote } from '@turnkeep/contracts'
import { Effect } from 'effect'
import { Hono } from 'hono'
import { refuse, unavailable } from '../../access/refusal.ts'
import type { ApiServices } from '../../core/api/handler.ts'
import { IsPublic } from '../../core/api/public-listener.ts'
import { jsonResponse, problemResponse } from '../../core/api/respond.ts'
import { type App, type Exchange, makeServe } from '../../core/api/route.ts'
import type { Store } from '../../core/database/store.ts'
import { Membership } from '../../core/node/membership.ts'
import { Self } from '../../core/node/node.ts'
import { OUTDATED } from '../../core/node/status.ts'
import { addCallbacks } from '../../features/actions/callbacks.ts'
import { addDownloads } from '../../features/artifacts/download.ts'
import { addBackup } from '../../features/backup/route.ts'
import { addCompletions } from '../../features/completions/routes.ts'
import { Precedence } from '../../features/config-precedence/feature.ts'
import { addSessions } from '../../features/sessions/routes.ts'
import { addSurfaces } from '../../features/surfaces/route.ts'
import { Surfaces } from '../../features/surfaces/surfaces.ts'
import { addMetrics } from '../../features/telemetry/route.ts'
import { addWebhooks } from '../../features/webhooks/route.ts'
import { addChanges } from './changes.ts'
import { addOperations } from './operation-routes.ts'
import { refuseOrigin } from './origins.ts'

const OPENAPI_PATH = `${API_PREFIX}/openapi.json`
const PUBLIC_ADVICE = 'This address serves only webhooks, callbacks, surfaces and what a user may do.'

/** What every role serves. */
export const healthApp: Effect.Effect<App, never, Self | Store | Membership> = Effect.gen(function* () {
  const [self, membership] = [yield* Self, yield* Membership]
  const app: App = new Hono()
  app.get('/healthz', (exchange) => jsonResponse(exchange, { status: 'ok' }))
  app.get('/readyz', (exchange) => {
    if (self.stopping.isOpen()) return problemResponse(exchange, unavailable('This node is stopping.'))
    const { isHeld, isOutdated } = self.restraints
    if (isOutdated) return problemResponse(exchange, refuse('unavailable', OUTDATED))
    // A held node is ready, or no load balancer would pass on the request that releases it.
    return membership.isAlive()
      ? jsonResponse(exchange, { status: 'ready', ...(isHeld && { held: true }) })
      : problemResponse(exchange, unavailable('The database is away.'))
  })
  const isPublic = yield* IsPublic
  if (!isPublic) yield* addMetrics(app)
  const advice = isPublic
    ? PUBLIC_ADVICE
    : self.role === 'runtime'
      ? 'This node is only a runtime: ask a gateway.'
      : `${OPENAPI_PATH} lists the routes.`
  app.notFound((exchange) =>
    problemResponse(
      exchange,
      refuse('not_found', `There is nothing at ${quote(exchange.req.path)}. ${advice}`),
    ),
  )
  return app
})

/** The headers go on Node's own response, so that streams which bypass Hono have them too. */
function allowCrossOrigin({ req, env: { outgoing } }: Exchange, origin: string): void {
  outgoing.setHeader('access-control-allow-origin', origin)
  outgoing.setHeader(
    'access-control-expose-headers',
    'retry-after, x-should-retry, x-turn-id, x-conversation-id',
  )
  if (req.method !== 'OPTIONS') return
  outgoing.setHeader('access-control-allow-methods', 'GET, POST, PATCH, DELETE')
  outgoing.setHeader('access-control-allow-headers', req.header('access-control-request-headers') ?? '')
  outgoing.setHeader('access-control-max-age', '600')
}

export type GatewayServices = ApiServices | Membership | Surfaces | Precedence

/** It is built anew for each config, and for each listener. */
export const gatewayApp: Effect.Effect<App, never, GatewayServices> = Effect.gen(function* () {
  const [self, app, serve] = [yield* Self, yield* healthApp, yield* makeServe]
  let openApi: object | undefined

  app.use(async (exchange, next) => {
    const { req, env } = exchange
    env.outgoing.setHeader('cache-control', 'no-store')
    env.outgoing.setHeader('x-content-type-options', 'nosniff')
    const origin = req.header('origin')
    const refusal = refuseOrigin(self.config, env.incoming)
    if (refusal) return problemResponse(exchange, refusal)
    if (origin !== undefined) allowCrossOrigin(exchange, origin)
    return origin !== undefined && req.method === 'OPTIONS' ? exchange.body(null, 204) : next()
  })
  const isPublic = yield* IsPublic
  addOperations(
    app,
    serve,
    operationNames.filter((name) => !isPublic || operations[name].roles.some((role) => role === 'user')),
  )
  addChanges(app, serve)
  addDownloads(app, serve)
  addCallbacks(app, serve)
  addWebhooks(app, serve, yield* Precedence)
  addSurfaces(app, serve, yield* Surfaces)
  addCompletions(app, serve)
  if (isPublic) return app

  app.get(OPENAPI_PATH, (exchange) => {
    openApi ??= openApiDocument(self.version)
    return jsonResponse(exchange, openApi)
  })
  addBackup(app, serve)
  addSessions(app, serve)
  return app
})
