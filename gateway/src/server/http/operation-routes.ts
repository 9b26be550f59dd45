/** The table of operations as HTTP routes. */
import { API_PREFIX, inputSchema, type Operation, type OperationName, operations } from '@turnkeep/contracts'
import { Effect, Predicate } from 'effect'
import { refuse } from '../../access/refusal.ts'
import { jsonResponse, problemResponse } from '../../core/api/respond.ts'
import {
  type App,
  type AuthenticatedRoute,
  type Exchange,
  readJson,
  type Serve,
} from '../../core/api/route.ts'
import { perform } from '../operations/perform.ts'
import { followEvents } from './event-streams.ts'

/** A query holds only text, so what the schema wants as a number or a boolean is read as one. */
function queryReader(operation: Operation): (exchange: Exchange) => object {
  let properties: ReturnType<typeof inputSchema>['properties']
  function read(key: string, text: string): unknown {
    // Not sooner: for all operations together it would slow the start.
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

export function addOperations(app: App, serve: Serve, names: readonly OperationName[]): void {
  const methodsOf = new Map<string, string[]>()
  for (const name of names) {
    const { method, path } = operations[name]
    const pattern = API_PREFIX + path.replace(/\{(\w+)\}/g, ':$1')
    app.on(method, pattern, serve(routeOf(name)))
    methodsOf.set(pattern, [...(methodsOf.get(pattern) ?? []), method])
  }
  for (const [pattern, methods] of methodsOf) {
    app.all(pattern, (exchange) => {
      exchange.env.outgoing.setHeader('allow', methods.join(', '))
      return problemResponse(
        exchange,
        refuse('method_not_allowed', `Use ${methods.join(' or ')} on this path.`),
      )
    })
  }
}
