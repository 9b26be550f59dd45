/** How clients call the cluster while it suffers. They retry as real ones do, on any gateway. */
import { setTimeout as sleep } from 'node:timers/promises'
import type { Observations } from './observations.ts'

export const PATIENCE_MS = 4000

interface CallOptions {
  /** A refusal that is no surprise. */
  mayGet?: number
  /** It waits for a frozen gateway, instead of giving up after `PATIENCE_MS`. */
  waits?: boolean
  headers?: Record<string, string>
}

/** `route` is a method and a path. All calls give up when `signal` aborts. */
export function createCaller(
  anyGateway: () => string,
  token: string,
  seen: Observations,
  signal: AbortSignal,
) {
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' }

  /** Undefined if the gateway is away, or says that its database is. */
  async function request(route: string, body?: object, options: CallOptions = {}) {
    const [method, path] = route.split(' ')
    const answer = await fetch(anyGateway() + path, {
      method,
      headers: { ...headers, ...options.headers },
      body: JSON.stringify(body),
      signal: options.waits ? signal : AbortSignal.timeout(PATIENCE_MS),
    })
      .then(async (response) => ({ status: response.status, body: await response.json() }))
      .catch(() => undefined)
    if (!answer || answer.status === 503) return undefined
    if (answer.status >= 300 && answer.status !== options.mayGet)
      seen.surprises.push(`${route} answered ${answer.status}: ${answer.body.detail}`)
    return answer
  }

  /** The body of a success. */
  async function once(route: string, body?: object, options?: CallOptions) {
    const answer = await request(route, body, options)
    return answer && answer.status < 300 ? answer.body : undefined
  }

  async function insist(route: string, body?: object, options?: CallOptions) {
    while (true) {
      const answer = await once(route, body, options)
      if (answer) return answer
      await sleep(100, undefined, { signal })
    }
  }

  return { headers, anyGateway, once, insist }
}

export type Caller = ReturnType<typeof createCaller>
