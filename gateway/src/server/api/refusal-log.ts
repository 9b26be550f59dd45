import type { IncomingMessage } from 'node:http'
import { Effect } from 'effect'
import { LRUCache } from 'lru-cache'
import type { Refusal } from '../../access/refusal.ts'
import { clientAddress } from '../../core/api/proxies.ts'
import { ActiveConfig, NodeInfo } from '../../core/node/node.ts'

const recentlyLogged = new LRUCache<string, true>({ max: 10_000, ttl: 60_000 })

/** Logs the address of a request whose credential was refused, once a minute for each address. */
export function logRefusal(
  request: IncomingMessage,
  { code }: Refusal,
): Effect.Effect<void, never, NodeInfo | ActiveConfig> {
  if (code !== 'unauthorized') return Effect.void
  return Effect.gen(function* () {
    const address = clientAddress(request, (yield* ActiveConfig).config)
    const key = `${(yield* NodeInfo).id} ${address}`
    if (recentlyLogged.has(key)) return
    recentlyLogged.set(key, true)
    yield* Effect.logInfo('A request had no valid credential', { address })
  })
}
