/**
 * How a page's host is reached, so that only an allowed address is connected to. The host is resolved once, here. A
 * proxy is asked for the address that was checked, since it could resolve the name to another.
 */
import type { RequestOptions } from 'node:http'
import { isIP, type LookupFunction } from 'node:net'
import { ToolRefusal, type WebFetchConfig } from '@turnkeep/contracts'
import { createAgent } from '../../network/agent.ts'
import { hostOf } from '../../network/no-proxy.ts'
import type { ProxyServer } from '../../network/proxies.ts'
import { isAllowedByName, mayConnect } from './addresses.ts'

export type Resolver = (host: string) => Promise<string[]>

export interface RouteOptions extends Pick<WebFetchConfig, 'allowPrivate' | 'trustProxy'> {
  resolve: Resolver
  findProxy(url: URL): ProxyServer | undefined
  signal: AbortSignal
}

export interface Route extends Pick<RequestOptions, 'agent' | 'lookup'> {
  proxy?: ProxyServer
  /** The proxy is asked for an address in place of the host's name. */
  isPinned?: boolean
}

export const TRUST_PROXY_ADVICE =
  'If the proxy itself refuses private addresses, an operator can set builtin.webFetch.trustProxy.'

/** A DNS lookup cannot be aborted, so this only stops waiting for it. */
function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason)
    signal.addEventListener('abort', abort)
    if (signal.aborted) abort()
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort))
  })
}

/** The host's addresses that may be connected to. */
function allowedAmong(found: string[], url: URL, { allowPrivate }: RouteOptions): [string, ...string[]] {
  const [first, ...rest] = found.filter((address) => mayConnect(hostOf(url), address, allowPrivate))
  if (first !== undefined) return [first, ...rest]
  throw new ToolRefusal(
    `${url.hostname} is not at a public address. An operator can allow it in builtin.webFetch.allowPrivate.`,
  )
}

function directRoute(addresses: [string, ...string[]]): Route {
  const [first, all] = [addresses[0], addresses.map((address) => ({ address, family: isIP(address) }))]
  const lookup: LookupFunction = (_host, options, done) =>
    process.nextTick(() => (options.all ? done(null, all) : done(null, first, isIP(first))))
  // A shared agent could hand out a connection to an address that was not checked here.
  return { agent: false, lookup }
}

export async function routeTo(url: URL, options: RouteOptions): Promise<Route> {
  const { resolve, findProxy, allowPrivate, trustProxy, signal } = options
  const [host, proxy] = [hostOf(url), findProxy(url)]
  const findAddresses = async (): Promise<string[]> =>
    isIP(host) ? [host] : unlessAborted(resolve(host), signal)
  if (!proxy) return directRoute(allowedAmong(await findAddresses(), url, options))

  const throughProxy = (address?: string): Route => ({
    agent: createAgent(url.protocol, {}, { findProxy: () => proxy, signal, address }),
    proxy,
    isPinned: address !== undefined,
  })
  if (isAllowedByName(host, allowPrivate)) return throughProxy()
  // Behind a proxy, a machine often cannot resolve public names.
  const found = await findAddresses().catch((error: NodeJS.ErrnoException) => {
    if (signal.aborted) throw error
    if (trustProxy) return undefined
    throw new ToolRefusal(
      `${host} cannot be resolved on this machine (${error.code}), so its address cannot be checked. ${TRUST_PROXY_ADVICE}`,
      { retryable: error.code === 'EAI_AGAIN' },
    )
  })
  if (!found) return throughProxy()
  const allowed = allowedAmong(found, url, options)
  const address = allowed.find((each) => isIP(each) === 4) ?? allowed[0]
  // To the proxy, a loopback address would mean its own machine.
  const byAddress = Object.assign(new URL(url), { hostname: isIP(address) === 6 ? `[${address}]` : address })
  if (!findProxy(byAddress)) return directRoute([address])
  return throughProxy(isIP(host) || (trustProxy && allowed.length === found.length) ? undefined : address)
}
