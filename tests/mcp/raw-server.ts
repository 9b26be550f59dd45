/** An MCP server over HTTP whose answers are written by hand, so that they can be what no SDK would send. */
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'

export async function startRawMcpServer(as: 'json' | 'events' = 'events') {
  const server = createServer(async (request, response) => {
    if (request.method !== 'POST') return void response.writeHead(405).end()
    const body = await text(request)
    const { id, method, params } = JSON.parse(body) as { id?: number; method: string; params: never }
    if (id === undefined) return void response.writeHead(202).end()
    if (method === 'tools/call') raw.calls.push(body)
    const result = resultFor(method, params)
    const message = `{"jsonrpc":"2.0","id":${id},"result":${result}}`
    response.writeHead(200, { 'content-type': as === 'json' ? 'application/json' : 'text/event-stream' })
    response.end(as === 'json' ? message : `event: message\ndata: ${message}\n\n`)
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')

  function resultFor(method: string, params: { protocolVersion?: string }): string {
    if (method === 'tools/call') return raw.result
    if (method === 'tools/list') return JSON.stringify({ tools: raw.tools })
    if (method !== 'initialize') return '{}'
    const serverInfo = { name: 'raw', version: '1' }
    return JSON.stringify({
      protocolVersion: params.protocolVersion,
      capabilities: { tools: {} },
      serverInfo,
    })
  }

  const raw = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`,
    tools: [{ name: 'answer', inputSchema: { type: 'object' } }] as object[],
    /** The JSON of every call's result. */
    result: '{}',
    /** Each call, as it arrived. */
    calls: [] as string[],
    async close() {
      server.closeAllConnections()
      await once(server.close(), 'close')
    },
  }
  return raw
}
