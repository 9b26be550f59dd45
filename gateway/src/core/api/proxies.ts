/** Where a request came from. Anyone can write an X-Forwarded- header, so only a trusted proxy's is believed. */
import type { IncomingMessage } from 'node:http'
import type { Config } from '@turnkeep/contracts'
import ipaddr from 'ipaddr.js'

function isTrusted(address: string, { trustedProxies }: Config): boolean {
  if (trustedProxies.length === 0 || !ipaddr.isValid(address)) return false
  const peer = ipaddr.process(address)
  return trustedProxies.some((entry) => {
    const [range, bits] = entry.includes('/') ? ipaddr.parseCIDR(entry) : [ipaddr.process(entry)]
    return peer.kind() === range.kind() && peer.match(range, bits ?? range.toByteArray().length * 8)
  })
}

/** Each proxy adds its value at the end. */
function forwarded({ headers, socket }: IncomingMessage, name: string, config: Config): string[] {
  const header = headers[`x-forwarded-${name}`]
  if (typeof header !== 'string' || !isTrusted(socket.remoteAddress ?? '', config)) return []
  return header.split(',').map((value) => value.trim())
}

/**
 * The last address in X-Forwarded-For that is not a trusted proxy's. That sender could have made up any address
 * before it.
 */
export function clientAddress(request: IncomingMessage, config: Config): string {
  const peer = request.socket.remoteAddress ?? ''
  const chain = forwarded(request, 'for', config).map((hop) =>
    hop.replace(/^(?:\[(.+)\]|([\d.]+))(?::\d+)?$/, '$1$2'),
  )
  const client = chain.findLast((hop) => !isTrusted(hop, config)) ?? chain[0] ?? peer
  return ipaddr.isValid(client) ? ipaddr.process(client).toString() : peer
}

export function requestedHost(request: IncomingMessage, config: Config): string | undefined {
  return forwarded(request, 'host', config)[0] ?? request.headers.host
}

export function cameOverHttps(request: IncomingMessage, config: Config): boolean {
  return forwarded(request, 'proto', config)[0] === 'https'
}
