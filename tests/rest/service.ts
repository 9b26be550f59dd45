/** A service on loopback that notes each request as it arrived, and answers with `{"ok":true}` unless told otherwise. */
import { once } from 'node:events'
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'

export async function startService() {
  const requests: { line: string; headers: IncomingHttpHeaders; body: string }[] = []
  const answers = new Map<string, (response: ServerResponse) => unknown>()
  const server = createServer(async (request, response) => {
    const line = `${request.method} ${request.url}`
    const body = await text(request)
    if (!request.url.startsWith('/specs/')) requests.push({ line, headers: request.headers, body })
    const answer = answers.get(line)
    if (answer) answer(response)
    else response.setHeader('content-type', 'application/json').end('{"ok":true}')
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  return { url, requests, answers, close: () => void server.close().closeAllConnections() }
}
