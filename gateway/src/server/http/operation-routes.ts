/** The table of operations as HTTP routes. */
import { API_PREFIX, inputSchema, type Operation, type OperationName, operations } from '@turnkeep/contracts'
import { Effect, Predicate } from 'effect'
import { refuse } from '../../access/refusal.ts'
import type { Exchange } from '../../core/api/respond.ts'
import { jsonResponse } from '../../core/api/respond.ts'
import type { HttpRoute } from '../../core/api/route.ts'
import { type AuthenticatedRoute, authenticated, readJson } from '../../core/api/route.ts'
import { perform } from '../api/perform.ts'
import { followEvents } from './event-streams.ts'

type QueryReader = (exchange: Exchange) => object

/** A query holds only text, so what the schema wants as a number or a boolean is read as one. */
function queryReader(operation: Operation): QueryReader {
  let properties: ReturnType<typeof inputSchema>['properties']
  function read(key: string, text: string): unknown {
    // The schema is built on first use, since building those of all operations would slow the node's start.
    properties ??= inputSchema(operation).properties ?? {}
    const schema = properties[key]
    const type = typeof schema === 'object' && schema.type
    if (type === 'boolean' && (text === 'true' || text === 'false')) return text === 'true'
    return (type === 'integer' || type === 'number') && /^-?\d*\.?\d+$/.test(text) ? Number(text) : text
  }
  return ({ req }) => {
    const given = Object.entries(req.query()).filter(([, text]) => text !== '')
    return { ...Object.fromEntries(given.map(([key, text]) => [key, read(key, text)])), ...req.param() }
  }
}

/**
 * Were a field such as `user` or `workspace` passed over in the query, the change would be made for someone else. A DELETE
 * may have it there, since some clients and proxies drop its body.
 */
const readChange = Effect.fnUntraced(function* (
  operation: Operation,
  exchange: Exchange,
  readQuery: QueryReader,
) {
  const body = yield* readJson(exchange)
  if (!Predicate.isObject(body)) return body
  const { req } = exchange
  const given = { ...body, ...req.param() }
  if (!req.url.includes('?')) return given
  const { properties = {} } = inputSchema(operation)
  const inQuery = Object.entries(readQuery(exchange)).filter(
    ([key]) => Object.hasOwn(properties, key) && !Object.hasOwn(given, key),
  )
  if (inQuery[0] && operation.method !== 'DELETE')
    return yield* refuse('invalid_request', `${inQuery[0][0]}: Give this in the JSON body, not in the query.`)
  return { ...Object.fromEntries(inQuery), ...given }
})

function routeOf(name: OperationName): AuthenticatedRoute {
  const operation: Operation = operations[name]
  const readQuery = queryReader(operation)
  return (exchange, caller) => {
    if (name === 'conversations.events' && exchange.req.header('accept')?.includes('text/event-stream')) {
      return followEvents(exchange, caller, readQuery(exchange))
    }
    const input =
      operation.method === 'GET'
        ? Effect.sync(() => readQuery(exchange))
        : readChange(operation, exchange, readQuery)
    return Effect.map(perform(caller, name, input), (output) =>
      jsonResponse(exchange, output, operation.status),
    )
  }
}

function wrongMethodRoute(path: string, methods: readonly string[]): HttpRoute {
  return {
    method: 'ALL',
    path,
    handle(exchange) {
      exchange.env.outgoing.setHeader('allow', methods.join(', '))
      return refuse('method_not_allowed', `Use ${methods.join(' or ')} on this path.`)
    },
  }
}

export function operationRoutes(names: readonly OperationName[]): HttpRoute[] {
  const routes = names.map((name): HttpRoute => {
    const { method, path } = operations[name]
    return {
      method,
      path: API_PREFIX + path.replace(/\{(\w+)\}/g, ':$1'),
      handle: authenticated(routeOf(name)),
    }
  })
  const methodsAt = (path: string): string[] =>
    routes.filter((route) => route.path === path).map(({ method }) => method)
  const paths = [...new Set(routes.map(({ path }) => path))]
  return [...routes, ...paths.map((path) => wrongMethodRoute(path, methodsAt(path)))]
}
