/** A faulty network between a node and the tests' own PostgreSQL. */
import { once } from 'node:events'
import { type AddressInfo, connect, createServer, type Socket } from 'node:net'

const NOTIFICATION_RESPONSE = 'A'
const COMMAND_COMPLETE = 'C'
const READY_FOR_QUERY = 'Z'
const ERROR_RESPONSE = 'E'

/** Each message from the server is a letter, a length that counts itself, and a body. */
function onMessages(server: Socket, listener: (type: string, message: Buffer) => void) {
  let unread = Buffer.alloc(0)
  server.on('data', (chunk) => {
    unread = Buffer.concat([unread, chunk])
    while (unread.length >= 5 && unread.length > unread.readUInt32BE(1)) {
      const message = unread.subarray(0, unread.readUInt32BE(1) + 1)
      unread = unread.subarray(message.length)
      listener(message.toString('latin1', 0, 1), message)
    }
  })
}

/** A prepared statement's text is sent once on a connection, so this puts it back wherever its name is bound. */
function spellOut(sent: string, prepared: Map<string, string>) {
  for (const [, name, text] of sent.matchAll(/P\0\0..(s\d+)\0([^\0]+\0)/gs)) prepared.set(name, text)
  return sent.replace(/B\0...\0(s\d+)\0/gs, (bind, name) => prepared.get(name) ?? bind)
}

export async function startPostgresProxy(databaseUrl: string) {
  const url = new URL(databaseUrl)
  const target = { host: url.hostname, port: Number(url.port), noDelay: true }
  // The proxy reads the protocol, and knows nothing of its start with TLS.
  url.searchParams.set('sslmode', 'disable')
  const sockets = new Set<Socket>()
  const notifications = { dropping: false, dropped: 0 }
  const counts = { commits: 0, roundTrips: 0, conflicts: 0 }
  let cut: { sign: RegExp; done(): void } | undefined
  let stall: { sign: RegExp; done(): void } | undefined
  let delayed: { server: Socket; deliver(): void }[] | undefined

  function pass(server: Socket, deliver: () => void) {
    if (delayed) delayed.push({ server, deliver })
    else deliver()
  }

  const listener = createServer({ noDelay: true }, (client) => {
    const server = connect(target)
    const prepared = new Map<string, string>()
    let transaction = ''
    for (const socket of [client, server]) sockets.add(socket.on('error', () => {}))
    client.on('close', () => pass(server, () => server.end()))
    server.on('close', () => client.end())
    client.on('data', (chunk) => {
      const sent = spellOut(chunk.toString('latin1'), prepared)
      const begins = sent.lastIndexOf('begin\0')
      transaction = begins < 0 ? transaction + sent : sent.slice(begins)
      if (stall?.sign.test(sent)) {
        delayed = []
        stall.done()
        stall = undefined
      }
      pass(server, () => server.write(chunk))
    })
    onMessages(server, (type, message) => {
      const tag = type === COMMAND_COMPLETE ? message.toString('latin1', 5, message.length - 1) : ''
      if (tag === 'COMMIT') counts.commits++
      if (type === READY_FOR_QUERY) counts.roundTrips++
      if (type === ERROR_RESPONSE && message.includes('CTK001\0')) counts.conflicts++
      if (tag === 'COMMIT' && cut?.sign.test(transaction)) {
        client.destroy()
        cut.done()
        cut = undefined
      } else if (type === NOTIFICATION_RESPONSE && notifications.dropping) notifications.dropped++
      else client.write(message)
    })
  }).listen(0, '127.0.0.1')
  await once(listener, 'listening')
  url.port = String((listener.address() as AddressInfo).port)

  return {
    url: url.href,
    notifications,
    /** `conflicts` are the commits that failed because they were decided from an outdated state. */
    counts,
    /** Lets the next transaction that holds `sign` commit, and ends its connection before the node hears so. */
    cutAcknowledgement: (sign: RegExp) =>
      new Promise<void>((done) => {
        cut = { sign, done }
      }),
    /** Holds up all that is sent to the server, from the next statement that holds `sign`. */
    stallAt: (sign: RegExp) =>
      new Promise<void>((done) => {
        stall = { sign, done }
      }),
    /** The server sees to all that waited on that statement's connection, and then gets the rest. */
    async resume() {
      const first = delayed?.[0]?.server
      if (first && !first.destroyed) {
        const ahead = delayed.filter(({ server }) => server === first)
        delayed = delayed.filter(({ server }) => server !== first)
        for (const { deliver } of ahead) deliver()
        await once(first, first.writableEnded ? 'close' : 'data')
      }
      for (const { deliver } of delayed ?? []) deliver()
      delayed = undefined
    },
    /** What was held up never arrives, and its connections end. */
    loseStalled() {
      for (const { server } of delayed ?? []) server.destroy()
      delayed = undefined
    },
    async close() {
      for (const socket of sockets) socket.destroy()
      await once(listener.close(), 'close')
    },
  }
}
