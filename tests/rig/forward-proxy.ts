/**
 * A company's proxy and its private authority, on loopback. It takes names under `.test` and loopback addresses, and
 * connects only to loopback, at the port that it is asked for.
 */
import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer, type IncomingMessage, request } from 'node:http'
import { type AddressInfo, connect, type Socket } from 'node:net'
import { join } from 'node:path'
import { createServer as createTlsServer } from 'node:tls'
import { fileURLToPath } from 'node:url'
import { scratchFolder } from './databases.ts'

/** For a spawned process, which then asks no DNS server and resolves only `localhost` and `*.direct.test`. */
export const NO_DNS = { NODE_OPTIONS: `--require ${fileURLToPath(new URL('no-dns.cjs', import.meta.url))}` }

/** An authority, and a certificate from it for these names, such as `DNS:model.test`. */
export function makeCertificate(names: string[]) {
  const folder = scratchFolder()
  const create = (name: string, ...more: string[]) => {
    const newKey = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2'.split(' ')
    const files = ['-keyout', `${name}.key`, '-out', `${name}.pem`, '-subj', `/CN=${name}`]
    execFileSync('openssl', [...newKey, ...files, ...more], { cwd: folder, stdio: 'ignore' })
  }
  create('authority')
  const extensions = [`subjectAltName=${names}`, 'basicConstraints=CA:FALSE'].flatMap((one) => [
    '-addext',
    one,
  ])
  create('server', '-CA', 'authority.pem', '-CAkey', 'authority.key', ...extensions)
  const [cert, key] = ['server.pem', 'server.key'].map((name) => readFileSync(join(folder, name), 'utf8'))
  return { authority: join(folder, 'authority.pem'), cert, key }
}

function joinSockets(sockets: Set<Socket>, a: Socket, b: Socket) {
  for (const [from, to] of [
    [a, b],
    [b, a],
  ]) {
    sockets.add(from.on('error', () => to.destroy()))
    from.pipe(to)
  }
}

/** Serves a plain loopback server over TLS, and gives its URL with that host's name. */
export async function withTls(plainUrl: string, host: string, { cert, key }: { cert: string; key: string }) {
  const [url, sockets] = [new URL(plainUrl), new Set<Socket>()]
  const port = Number(url.port)
  const server = createTlsServer({ cert, key }, (socket) =>
    joinSockets(sockets, socket, connect(port, '127.0.0.1')),
  ).listen(0, '127.0.0.1')
  await once(server, 'listening')
  return {
    url: `https://${host}:${(server.address() as AddressInfo).port}${url.pathname.replace(/^\/$/, '')}`,
    close() {
      server.close()
      for (const socket of sockets) socket.destroy()
    },
  }
}

export async function startForwardProxy(credentials?: string) {
  /** Such as `CONNECT model.test` and `POST tools.test`, for each request that was let through. */
  const passed: string[] = []
  const rules = { refuses: (_method: string, _host: string): boolean => false }
  const sockets = new Set<Socket>()

  function admit({ method = '', headers }: IncomingMessage, { hostname }: URL): number | string {
    const expected = credentials && `Basic ${Buffer.from(credentials).toString('base64')}`
    if (headers['proxy-authorization'] !== expected) return 407
    const isLoopback = /^127(\.\d+){3}$/.test(hostname)
    if (!(isLoopback || hostname.endsWith('.test')) || rules.refuses(method, hostname)) return 403
    passed.push(`${method} ${hostname}`)
    return isLoopback ? hostname : '127.0.0.1'
  }

  const server = createServer((incoming, response) => {
    if (!URL.canParse(incoming.url ?? '')) return void response.writeHead(400).end()
    const url = new URL(incoming.url ?? '')
    const host = admit(incoming, url)
    if (typeof host === 'number') return void response.writeHead(host).end()
    const { 'proxy-authorization': _, ...headers } = incoming.headers
    const target = { host, port: url.port, path: url.pathname + url.search, method: incoming.method, headers }
    const onward = request({ ...target, agent: false }, (answer) => {
      response.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders()
      answer.pipe(response)
    })
    incoming.pipe(onward.on('error', () => response.destroy()))
    response.on('close', () => onward.destroy())
  })
  server.on('connect', (incoming, client: Socket) => {
    sockets.add(client.on('error', () => {}))
    const url = new URL(`http://${incoming.url}`)
    const host = admit(incoming, url)
    if (typeof host === 'number') return void client.end(`HTTP/1.1 ${host} No\r\ncontent-length: 0\r\n\r\n`)
    const target = connect(Number(url.port), host, () => {
      client.write('HTTP/1.1 200 Connection established\r\n\r\n')
      joinSockets(sockets, client, target)
    }).on('error', () => client.end('HTTP/1.1 502 Bad Gateway\r\n\r\n'))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const address = `127.0.0.1:${(server.address() as AddressInfo).port}`
  return {
    address,
    url: `http://${credentials ? `${credentials}@` : ''}${address}`,
    passed,
    rules,
    close() {
      server.close().closeAllConnections()
      for (const socket of sockets) socket.destroy()
    },
  }
}
