/** The servers that the MCP tests talk to. */
import { execFileSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import { scratchFolder } from '../rig/databases.ts'
import { freePort } from '../rig/ports.ts'
import { createShop } from './shop.js'

export const here = (file: string) => join(import.meta.dirname, file)
export const peer = (name: string) => here(`../../node_modules/@modelcontextprotocol/${name}/dist/index.js`)

export const everything = { command: process.execPath, args: [peer('server-everything'), 'stdio'] }

/** A zombie has ended, and waits only for a parent to notice. */
function isAlive(pid: number) {
  try {
    return !execFileSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).includes('Z')
  } catch {
    return false
  }
}

/** A wrapped shop is the child of a shell, and ignores both the end of its input and SIGTERM. */
export function stdioShop({ wrapped = false } = {}) {
  const journal = join(scratchFolder(), 'journal')
  writeFileSync(journal, '')
  const entries = () =>
    readFileSync(journal, 'utf8')
      .split('\n')
      .flatMap((line) => (line ? [JSON.parse(line)] : []))
  const started = () => entries().flatMap((entry) => entry.started ?? [])
  const start = wrapped
    ? { command: 'sh', args: ['-c', '"$0" "$1" --stubborn; true', process.execPath, here('shop.js')] }
    : { command: process.execPath, args: [here('shop.js')] }
  return {
    config: { ...start, env: { JOURNAL: journal } },
    started,
    alive: () => started().filter(isAlive),
    calls: (name: string) => entries().filter((entry) => entry.name === name),
  }
}

export async function httpShop() {
  const port = await freePort()
  const sessions = new Map<string, StreamableHTTPServerTransport>()
  const server = createServer(async (request, response) => {
    const id = request.headers['mcp-session-id']
    if (request.headers.authorization !== 'Bearer shop-token') return response.writeHead(401).end()
    if (shop.status) return response.writeHead(shop.status).end()
    if (request.method === 'GET' && !shop.streams) return response.writeHead(405).end()
    if (id && !sessions.has(id)) return response.writeHead(shop.forgottenStatus).end()
    if (id) return sessions.get(id).handleRequest(request, response)
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized(id) {
        shop.opened++
        sessions.set(id, transport)
      },
      onsessionclosed: (id) => void sessions.delete(id),
    })
    await createShop(({ name }) => {
      shop.calls.push(name)
      return shop.gate
    }).connect(transport)
    return transport.handleRequest(request, response)
  })
  const shop = {
    config: { url: `http://127.0.0.1:${port}/mcp`, headers: { Authorization: 'Bearer shop-token' } },
    sessions,
    calls: [] as string[],
    opened: 0,
    streams: true,
    /** Every request is answered with this, if it is set. */
    status: 0,
    forgottenStatus: 404,
    /** Calls wait for this. */
    gate: Promise.resolve(),
    start: () => once(server.listen(port, '127.0.0.1'), 'listening'),
    stopListening: () => void server.close(),
    async stop() {
      sessions.clear()
      const closed = new Promise((resolve) => server.close(resolve))
      server.closeAllConnections()
      await closed
    },
  }
  await shop.start()
  return shop
}
