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

/** A query holds only text, so what the schema wants as a number or a boolean is read as one. */
function queryReader(operation: Operation): (exchange: Exchange) => object {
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
        : Effect.map(readJson(exchange), (body) =>
            Predicate.isObject(body) ? { ...body, ...exchange.req.param() } : body,
          )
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
