/** A web site on loopback that stands for the whole web. It notes every address that is asked for. */
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'

export async function startSite() {
  const pages = new Map<string, string>()
  const visits: string[] = []
  const server = createServer(({ url = '' }, response) => {
    visits.push(url)
    response.writeHead(200, { 'content-type': 'text/plain' }).end(pages.get(url) ?? 'Nothing here.')
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`
  return {
    host,
    url: `http://${host}`,
    /** Puts up a page, and gives its address. */
    page(text: string, path = `/${randomUUID()}`) {
      pages.set(path, text)
      return `http://${host}${path}`
    },
    got: (text: string) => visits.some((visit) => visit.includes(text)),
    async close() {
      server.closeAllConnections()
      await once(server.close(), 'close')
    },
  }
}
