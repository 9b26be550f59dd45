/** One node's network to PostgreSQL, on loopback. */
import { once } from 'node:events'
import { type AddressInfo, connect, createServer, type Socket } from 'node:net'

export async function startLink(databaseUrl: string) {
  const url = new URL(databaseUrl)
  const target = { host: url.hostname, port: Number(url.port), noDelay: true }
  const sockets = new Set<Socket>()
  /** While the link is a black hole: all that has been sent into it, closes too. */
  let swallowed: (() => void)[] | undefined
  const pass = (deliver: () => void) => void (swallowed ? swallowed.push(deliver) : deliver())

  let sought: { text: string; found(): void } | undefined

  function forward(from: Socket, to: Socket) {
    sockets.add(from)
    from.on('error', () => {})
    from.on('data', (chunk) => pass(() => to.write(chunk)))
    from.on('close', () => {
      sockets.delete(from)
      pass(() => to.destroySoon())
    })
  }

  const listener = createServer({ noDelay: true }, (client) => {
    const server = connect(target)
    forward(client, server)
    forward(server, client)
    server.on('data', (chunk) => {
      if (!sought || !chunk.includes(sought.text)) return
      sought.found()
      sought = undefined
    })
  }).listen(0, '127.0.0.1')
  await once(listener, 'listening')
  url.port = String((listener.address() as AddressInfo).port)

  function cut() {
    for (const socket of sockets) socket.destroy()
  }

  return {
    url: url.href,
    cut,
    /** Resolves when the database next sends this text to the node. A later call replaces it. */
    carries: (text: string) =>
      new Promise<void>((found) => {
        sought = { text, found }
      }),
    /** Gives the function that ends it. What was swallowed then arrives late, or its connections are reset. */
    blackHole() {
      swallowed = []
      return (arrives: boolean) => {
        const late = swallowed ?? []
        swallowed = undefined
        if (arrives) for (const deliver of late) deliver()
        else cut()
      }
    },
    async close() {
      cut()
      await once(listener.close(), 'close')
    },
  }
}
