/**
 * Serves a token's agents to MCP clients at `/mcp`, each as one tool whose call is an ordinary message and turn. A node
 * keeps nothing between requests, so any gateway can take any of them. Start reading at `tools.ts`.
 */
import { senders } from '@turnkeep/contracts'
import { Effect } from 'effect'
import { type Refusal, refuse } from '../../access/refusal.ts'
import { permitRequest } from '../../core/api/handler.ts'
import { type Exchange, jsonResponse, refusalHeaders } from '../../core/api/respond.ts'
import { type AuthenticatedRoute, authenticated, type HttpRoute, readJson } from '../../core/api/route.ts'
import type { Feature } from '../../core/feature.ts'

const PATH = '/mcp'
/** JSON-RPC leaves this code to the server's own errors. */
const SERVER_ERROR = -32000

function renderRefusal(exchange: Exchange, refusal: Refusal): Response {
  const { status, code, detail } = refusal.toProblem()
  const error = { code: SERVER_ERROR, message: detail, data: { code } }
  return jsonResponse(exchange, { jsonrpc: '2.0', id: null, error }, status, refusalHeaders(refusal))
}

const post: AuthenticatedRoute = Effect.fnUntraced(function* (exchange, caller) {
  yield* permitRequest(caller, senders)
  const body = yield* readJson(exchange)
  // Each message of a batch counts as a request.
  for (const _ of Array.isArray(body) ? body.slice(1) : []) yield* permitRequest(caller, senders)
  const { serve } = yield* Effect.promise(() => import('./protocol.ts'))
  return yield* serve(exchange, caller, body)
})

/** A client asks with GET for a stream of the server's own messages, and ends its session with DELETE. */
const refuseMethod: HttpRoute['handle'] = (exchange) => {
  exchange.env.outgoing.setHeader('allow', 'POST')
  return refuse('method_not_allowed', 'This is an MCP server over streamable HTTP. It takes only POST.')
}

export const mcpServerFeature: Feature = {
  routes: () => [
    { method: 'POST', path: PATH, handle: authenticated(post), isPublic: true, renderRefusal },
    { method: 'ALL', path: PATH, handle: refuseMethod, isPublic: true, renderRefusal },
  ],
}
