/** The proxy for `fetch` and undici, and so for the vendors' SDKs. Only a process that has a proxy loads this. */
import type { Socket } from 'node:net'
import { Agent, Dispatcher, getGlobalDispatcher, setGlobalDispatcher } from 'undici'
import { type ProxyServer, proxyFor } from './proxies.ts'
import { connectToProxy, openTunnel, proxyRefusal } from './sockets.ts'

function agentOver(open: (url: URL) => Promise<Socket>): Agent {
  return new Agent({
    connect: ({ protocol, host }, done) =>
      void open(new URL(`${protocol}//${host}`)).then(
        (socket) => done(null, socket),
        (error) => done(error, null),
      ),
  })
}

/** undici takes headers as an object, as pairs, or as one list of names and values. */
function flatHeaders(headers: Dispatcher.DispatchOptions['headers']): string[] {
  if (!headers) return []
  const entries = Symbol.iterator in headers ? [...headers] : Object.entries(headers)
  // A header's value may be a list, which undici takes in this form too.
  return (Array.isArray(entries[0]) ? entries.flat() : entries) as string[]
}

/** Asks the proxy for a whole URL. Only a 407 is certainly the proxy's own answer, so only that becomes an error. */
function forwardingTo(proxy: ProxyServer): Dispatcher.DispatcherComposeInterceptor {
  return (dispatch) => (options, handler) => {
    const { origin, host } = new URL(String(options.origin))
    const headers = [...flatHeaders(options.headers), ...Object.entries(proxy.headers).flat()]
    return dispatch(
      { ...options, path: origin + options.path, headers },
      {
        onRequestStart: (...given) => handler.onRequestStart?.(...given),
        onResponseStart: (controller, status, ...rest) =>
          status === 407
            ? controller.abort(proxyRefusal(proxy, host, status))
            : handler.onResponseStart?.(controller, status, ...rest),
        onResponseData: (...given) => handler.onResponseData?.(...given),
        onResponseEnd: (...given) => handler.onResponseEnd?.(...given),
        onResponseError: (...given) => handler.onResponseError?.(...given),
      },
    )
  }
}

function dispatchersOf(proxy: ProxyServer): { tunnelling: Dispatcher; forwarding: Dispatcher } {
  return {
    tunnelling: agentOver((url) => openTunnel(proxy, url)),
    forwarding: agentOver(() => connectToProxy(proxy)).compose(forwardingTo(proxy)),
  }
}

class ProxyDispatcher extends Dispatcher {
  /** The process's earlier dispatcher, which keeps all that is not for the proxy. */
  readonly direct: Dispatcher = getGlobalDispatcher()
  readonly #byProxy = new WeakMap<ProxyServer, ReturnType<typeof dispatchersOf>>()

  override dispatch(options: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): boolean {
    const url = new URL(String(options.origin))
    const proxy = proxyFor(url)
    if (!proxy) return this.direct.dispatch(options, handler)
    const dispatchers = this.#byProxy.get(proxy) ?? dispatchersOf(proxy)
    this.#byProxy.set(proxy, dispatchers)
    const isForwarded = url.protocol === 'http:' && !options.upgrade
    return dispatchers[isForwarded ? 'forwarding' : 'tunnelling'].dispatch(options, handler)
  }
}

export function installDispatcher(): void {
  setGlobalDispatcher(new ProxyDispatcher())
}

/** A dispatcher that the application has set in the meantime stays. */
export function removeDispatcher(): void {
  const current = getGlobalDispatcher()
  if (current instanceof ProxyDispatcher) setGlobalDispatcher(current.direct)
}
