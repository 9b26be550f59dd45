/** The service behind `http` tools, on loopback. A tool's name is its path, and it answers "done" unless told otherwise. */
import { once } from 'node:events'
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { until } from './until.ts'

export interface ToolRequest {
  tool: string
  body: string
  input: Record<string, unknown>
  headers: IncomingHttpHeaders
  response: ServerResponse
  answer(body?: string, status?: number): void
}

export async function startToolServer(otherwise = (request: ToolRequest) => request.answer()) {
  const requests: ToolRequest[] = []
  const scripts = new Map<unknown, (request: ToolRequest) => void>()
  const server = createServer(async (incoming, response) => {
    const body = await text(incoming)
    const request: ToolRequest = {
      tool: incoming.url?.slice(1) ?? '',
      body,
      input: JSON.parse(body),
      headers: incoming.headers,
      response,
      answer: (answer = 'done', status = 200) => void response.writeHead(status).end(answer),
    }
    requests.push(request)
    const script = scripts.get(request.input.order) ?? otherwise
    script(request)
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`

  /** Answers every request with this `order` argument. */
  const script = (order: string, answer: (request: ToolRequest) => void) => void scripts.set(order, answer)

  return {
    url,
    requestsFor: (order: string) => requests.filter(({ input }) => input.order === order),
    script,
    /** Leaves those requests open. `next()` gives each to the test in turn. */
    hold(order: string) {
      const held: ToolRequest[] = []
      script(order, (request) => held.push(request))
      return { next: () => until(`a tool is called for ${order}`, () => held.shift()) }
    },
    /** The config of a tool on this server. */
    tool: (name: string, settings: object = {}) => ({
      type: 'http',
      url: `${url}/${name}`,
      description: `Calls ${name}.`,
      input: { type: 'object', properties: { order: { type: 'string' } }, required: ['order'] },
      ...settings,
    }),
    async close() {
      server.closeAllConnections()
      await once(server.close(), 'close')
    },
  }
}

export type ToolServer = Awaited<ReturnType<typeof startToolServer>>
