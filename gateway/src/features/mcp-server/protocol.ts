/** The gateway's only use of the MCP SDK, which is loaded with the first request. Each request gets a server of its own. */
import { randomUUID } from 'node:crypto'
import { Server } from '@modelcontextprotocol/sdk/server/index.js'
import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js'
import {
  CallToolRequestSchema,
  CancelledNotificationSchema,
  ErrorCode,
  isInitializeRequest,
  ListToolsRequestSchema,
  McpError,
} from '@modelcontextprotocol/sdk/types.js'
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv'
import { quote, suggest } from '@turnkeep/contracts'
import { Effect } from 'effect'
import type { Caller } from '../../access/caller.ts'
import { type Api, type ApiServices, failAsRefusal } from '../../core/api/handler.ts'
import type { Exchange } from '../../core/api/respond.ts'
import { ActiveConfig, NodeInfo } from '../../core/node/node.ts'
import { cancelRequest, messageIdFor } from './cancellation.ts'
import { errorResult, resultOf } from './results.ts'
import { INSTRUCTIONS, toolsFor } from './tools.ts'

const SESSION_HEADER = 'mcp-session-id'

/** The SDK would otherwise build one for each server. */
const jsonSchemaValidator = new AjvJsonSchemaValidator()

const createServer = Effect.fnUntraced(function* (caller: Caller, session: string | undefined) {
  const [{ config }, { version }] = [yield* ActiveConfig, yield* NodeInfo]
  const run = Effect.runPromiseWith(yield* Effect.context<ApiServices>())
  const tools = toolsFor(caller, config)
  const server = new Server(
    { name: 'turnkeep', title: 'Turnkeep', version },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS, jsonSchemaValidator },
  )
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: tools.map(({ listing }) => listing) }))
  server.setRequestHandler(CallToolRequestSchema, ({ params }, { requestId, signal, sendNotification }) => {
    const tool = tools.find(({ listing }) => listing.name === params.name)
    if (!tool) {
      const names = tools.map(({ listing }) => listing.name)
      const message = `This token has no tool named ${quote(params.name)}. ${suggest(params.name, names)}`
      throw new McpError(ErrorCode.InvalidParams, message)
    }
    const progressToken = params._meta?.progressToken
    let progress = 0
    const onProgress =
      progressToken === undefined
        ? undefined
        : (message: string): void => {
            const params = { progressToken, progress: ++progress, message }
            // It fails only if the client has gone, which ends the call too.
            sendNotification({ method: 'notifications/progress', params }).catch(() => {})
          }
    const call = tool.call(params.arguments ?? {}, {
      messageId: messageIdFor(session, requestId),
      onProgress,
    })
    return run(Effect.match(failAsRefusal(call), { onSuccess: resultOf, onFailure: errorResult }), { signal })
  })
  return server
})

/** Answers one POST. If the client goes away, its turns go on: only a cancellation stops one. */
export const serve: (exchange: Exchange, caller: Caller, body: unknown) => Api<Response> = Effect.fnUntraced(
  function* ({ req, env: { outgoing } }, caller, body) {
    const session = req.header(SESSION_HEADER)
    const messages: unknown[] = [body].flat()
    // The id is stored nowhere and grants nothing. It only tells one client's request ids from another's.
    if (messages.some(isInitializeRequest)) outgoing.setHeader(SESSION_HEADER, randomUUID())
    // The SDK acknowledges a notification before it handles it, and a cancel must be committed first.
    for (const message of messages) {
      const requestId = CancelledNotificationSchema.safeParse(message).data?.params.requestId
      if (session && requestId !== undefined) yield* cancelRequest(caller, session, requestId)
    }

    const server = yield* createServer(caller, session)
    const transport = new WebStandardStreamableHTTPServerTransport()
    outgoing.once('close', () => void server.close())
    return yield* Effect.promise(async () => {
      await server.connect(transport)
      return transport.handleRequest(req.raw, { parsedBody: body })
    })
  },
)
