/** The Hono app of one listener: the routes of every node, and on a gateway the API and the features' routes. */
import type { HttpBindings } from '@hono/node-server'
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response'
import type { OperationName } from '@turnkeep/contracts'
import {
  API_PREFIX,
  basePathOf,
  CHANGES_PATH,
  consoleUrlOf,
  openApiDocument,
  operationNames,
  operations,
  quote,
} from '@turnkeep/contracts'
import { Context, Effect, Exit } from 'effect'
import { Hono } from 'hono'
import { refuse, unavailable } from '../../access/refusal.ts'
import type { ApiServices } from '../../core/api/handler.ts'
import { failAsRefusal } from '../../core/api/handler.ts'
import { IsPublic } from '../../core/api/public-listener.ts'
import type { Exchange } from '../../core/api/respond.ts'
import { jsonResponse, problemResponse } from '../../core/api/respond.ts'
import type { HttpRoute, NodeRoute } from '../../core/api/route.ts'
import { authenticated } from '../../core/api/route.ts'
import { Store, type StoreError } from '../../core/database/store.ts'
import { CallerTrace, parseTraceparent } from '../../core/intake/caller-trace.ts'
import { Membership } from '../../core/node/membership.ts'
import type { NodeServices } from '../../core/node/node.ts'
import { ActiveConfig, NodeInfo, NodeStatus } from '../../core/node/node.ts'
import { OUTDATED_WARNING } from '../../core/node/restrictions.ts'
import { refuseOrigin } from '../api/origins.ts'
import { features } from '../features.ts'
import { followChanges } from './event-streams.ts'
import { operationRoutes } from './operation-routes.ts'

export type App = Hono<{ Bindings: HttpBindings }>

const OPENAPI_PATH = `${API_PREFIX}/openapi.json`
const PUBLIC_ADVICE = 'This address serves only webhooks, callbacks, surfaces and what a user may do.'

/** Runs a route as a fiber, which is interrupted if the client goes away. */
function toHonoHandler<R>(
  services: Context.Context<NoInfer<R> | NodeServices>,
  handle: (exchange: Exchange) => Effect.Effect<Response, StoreError, R>,
  renderRefusal: HttpRoute['renderRefusal'] = problemResponse,
): (exchange: Exchange) => Promise<Response> {
  const fork = Effect.runForkWith(services)
  const active = Context.get(services, ActiveConfig)
  return (exchange) => {
    const trace = active.config.tracing && parseTraceparent(exchange.req.header('traceparent'))
    const answer = Effect.catch(failAsRefusal(handle(exchange)), (refusal) =>
      Effect.sync(() => renderRefusal(exchange, refusal)),
    )
    const fiber = fork(trace ? Effect.provideService(answer, CallerTrace, trace) : answer)
    exchange.env.outgoing.once('close', () => fiber.interruptUnsafe())
    return new Promise((resolve) =>
      fiber.addObserver((exit) => resolve(Exit.isSuccess(exit) ? exit.value : RESPONSE_ALREADY_SENT)),
    )
  }
}

const readiness: NodeRoute['handle'] = Effect.fnUntraced(function* (exchange) {
  const { stopping, restrictions } = yield* NodeStatus
  if (stopping.isOpen()) return yield* unavailable('This node is stopping.')
  if (restrictions.isOutdated) return yield* refuse('unavailable', OUTDATED_WARNING)
  if ((yield* Store).isDiskFull())
    return yield* unavailable('The database’s disk is full, or was when the database last answered.')
  if (!(yield* Membership).isAlive()) return yield* unavailable('The database is away.')
  // A held node is ready, or no load balancer would pass on the request that releases it.
  return jsonResponse(exchange, { status: 'ready', ...(restrictions.isHeld && { held: true }) })
})

export const nodeApp: Effect.Effect<App, never, NodeServices | Membership> = Effect.gen(function* () {
  const services = yield* Effect.context<NodeServices | Membership>()
  const isPublic = yield* IsPublic
  const app: App = new Hono()
  app.get('/healthz', (exchange) => jsonResponse(exchange, { status: 'ok' }))
  app.get('/readyz', toHonoHandler(services, readiness))
  for (const { path, handle } of isPublic ? [] : features.flatMap(({ nodeRoutes = [] }) => nodeRoutes))
    app.get(path, toHonoHandler(services, handle))

  const isRuntime = (yield* NodeInfo).role === 'runtime'
  const advice = isPublic
    ? PUBLIC_ADVICE
    : isRuntime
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
    'retry-after, x-should-retry, x-turn-id, x-conversation-id, x-response-id, x-omitted-messages, mcp-session-id',
  )
  if (req.method !== 'OPTIONS') return
  outgoing.setHeader('access-control-allow-methods', 'GET, POST, PUT, PATCH, DELETE')
  outgoing.setHeader('access-control-allow-headers', req.header('access-control-request-headers') ?? '')
  outgoing.setHeader('access-control-max-age', '600')
}

export const gatewayApp: Effect.Effect<App, never, ApiServices | Membership> = Effect.gen(function* () {
  const services = yield* Effect.context<ApiServices>()
  const [app, active, { version }, isPublic] = [
    yield* nodeApp,
    yield* ActiveConfig,
    yield* NodeInfo,
    yield* IsPublic,
  ]

  app.use(async (exchange, next) => {
    const { req, env } = exchange
    env.outgoing.setHeader('cache-control', 'no-store')
    env.outgoing.setHeader('x-content-type-options', 'nosniff')
    const origin = req.header('origin')
    const refusal = refuseOrigin(active.config, env.incoming)
    if (refusal) return problemResponse(exchange, refusal)
    if (origin !== undefined) allowCrossOrigin(exchange, origin)
    return origin !== undefined && req.method === 'OPTIONS' ? exchange.body(null, 204) : next()
  })

  const isForUsers = (name: OperationName): boolean => operations[name].roles.some((role) => role === 'user')
  const routes: HttpRoute[] = [
    ...operationRoutes(operationNames.filter((name) => !isPublic || isForUsers(name))),
    { method: 'GET', path: API_PREFIX + CHANGES_PATH, handle: authenticated(followChanges) },
    ...features.flatMap((feature) => feature.routes?.() ?? []).filter((route) => !isPublic || route.isPublic),
  ]
  for (const { method, path, handle, renderRefusal } of routes)
    app.on(method, path, toHonoHandler(services, handle, renderRefusal))

  let openApi: object | undefined
  if (!isPublic) {
    app.get(OPENAPI_PATH, (exchange) => {
      openApi ??= openApiDocument(version)
      const url = basePathOf(consoleUrlOf(active.config))
      return jsonResponse(exchange, url ? { ...openApi, servers: [{ url }] } : openApi)
    })
  }
  return app
})
