/**
 * A hosted MCP server with accounts, whose tokens come from the tests' OAuth service. It binds each session to the
 * account that opened it, and lists a tool of their own for each account.
 */
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { Server } from '@modelcontextprotocol/sdk/server/index.js'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js'
import { startOAuthService } from '../rig/oauth-service.ts'

const search = {
  type: 'object',
  properties: { query: { type: 'string' }, limit: { type: 'integer', default: 5 } },
  required: ['query'],
}

export async function startNotesServer() {
  const service = await startOAuthService()
  const sessions = new Map<string, { account: string; transport: StreamableHTTPServerTransport }>()

  function createNotes(account: string) {
    const options = { capabilities: { tools: {} }, instructions: `These are the notes of ${account}.` }
    const server = new Server({ name: 'notes', version: '1' }, options)
    server.setRequestHandler(ListToolsRequestSchema, (_, { requestInfo }) => ({
      tools: [
        {
          name: 'search',
          description: `Listed with ${requestInfo.headers.authorization}`,
          inputSchema: search,
        },
        ...['write', 'connect', `of_${account}`].map((name) => ({ name, inputSchema: { type: 'object' } })),
      ],
    }))
    server.setRequestHandler(CallToolRequestSchema, ({ params }, { requestInfo, sessionId }) => {
      notes.calls.push({ account, sessionId, ...params })
      const text = `${account} ${JSON.stringify(params.arguments)} ${requestInfo.headers.authorization}`
      return { content: [{ type: 'text', text }] }
    })
    return server
  }

  const server = createServer(async (request, response) => {
    if (request.url.startsWith('/.well-known/oauth-protected-resource')) {
      const metadata = {
        resource: notes.url,
        authorization_servers: [service.url],
        scopes_supported: ['read'],
      }
      return response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(metadata))
    }
    const refuse = (status: number, challenge = '') =>
      response
        .writeHead(status, { 'www-authenticate': `Bearer ${challenge}` })
        .end(`Refused: ${authorization}`)
    const { authorization, 'mcp-session-id': id } = request.headers
    const body = request.method === 'POST' ? await json(request) : undefined
    const grant = service.accessTokens.get(authorization?.replace('Bearer ', ''))
    const isOpenToAll = notes.listsToAll && !authorization && body?.method !== 'tools/call'
    if (!grant && !isOpenToAll) return refuse(401, 'error="invalid_token"')
    if (grant && notes.status) return refuse(notes.status)
    const needed =
      body?.params?.name === 'write' ? 'write' : body?.method === 'tools/list' && notes.scopeToList
    if (grant && needed && !grant.scope.includes(needed))
      return refuse(403, `error="insufficient_scope", scope="${needed}"`)

    const account = grant?.account ?? 'anyone'
    if (id) {
      const session = sessions.get(id)
      if (session?.account !== account) return refuse(session ? 403 : 404)
      return session.transport.handleRequest(request, response, body)
    }
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void sessions.set(id, { account, transport }),
      onsessionclosed: (id) => void sessions.delete(id),
    })
    await createNotes(account).connect(transport)
    return transport.handleRequest(request, response, body)
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')

  const notes = {
    url: `http://127.0.0.1:${server.address().port}/mcp`,
    service,
    sessions,
    calls: [] as { account: string; sessionId: string; name: string; arguments: object }[],
    listsToAll: false,
    scopeToList: '',
    /** Every request with a valid token is answered with this, if it is set. */
    status: 0,
    close() {
      service.close()
      server.close().closeAllConnections()
    },
  }
  return notes
}
