/** The proxy for what uses `node:http` and `node:https`. */
import { type ClientRequest, Agent as HttpAgent, type RequestOptions } from 'node:http'
import { type AgentOptions, Agent as HttpsAgent } from 'node:https'
import { isIPv6 } from 'node:net'
import { type ProxyServer, proxyFor } from './proxies.ts'
import { connectToProxy, openTunnel, type SocketOptions } from './sockets.ts'

export interface Routing extends Pick<SocketOptions, 'signal' | 'address'> {
  /** By default, the proxy that the environment names for the URL. */
  findProxy?(url: URL): ProxyServer | undefined
}

/** Every agent has this method, which Node's types leave out. It is called before a request's head is written. */
interface TakesRequests {
  addRequest(request: ClientRequest, options: RequestOptions): void
}

/** An agent that sends each request through its host's proxy, or directly. It hands a request only a ready tunnel. */
export function createAgent(protocol: string, options: AgentOptions = {}, routing: Routing = {}): HttpAgent {
  const { findProxy = proxyFor, signal, address } = routing
  const isPlain = protocol === 'http:'
  const agent = new (isPlain ? HttpAgent : HttpsAgent)(options) as HttpAgent & TakesRequests
  const [connectDirectly, addRequest] = [agent.createConnection.bind(agent), agent.addRequest.bind(agent)]
  const isForwarded = isPlain && address === undefined
  const urlOf = ({ host, port }: RequestOptions): URL =>
    new URL(`${protocol}//${isIPv6(host ?? '') ? `[${host}]` : host}:${port}`)

  agent.addRequest = (request, target) => {
    const proxy = isForwarded && findProxy(urlOf(target))
    if (proxy) {
      request.path = urlOf(target).origin + request.path
      for (const [name, value] of Object.entries(proxy.headers)) request.setHeader(name, value)
    }
    addRequest(request, target)
  }
  agent.createConnection = (target, done) => {
    const url = urlOf(target)
    const proxy = findProxy(url)
    if (!proxy) return connectDirectly(target, done)
    const { ca, cert, key } = options
    const opening = isForwarded
      ? connectToProxy(proxy, { signal })
      : openTunnel(proxy, url, { signal, address, tls: { ca, cert, key } })
    opening.then(
      (socket) => done?.(null, socket),
      // Node takes an error without a socket, although its types ask for one.
      (error) => done?.(error, undefined as never),
    )
    return undefined
  }
  return agent
}
