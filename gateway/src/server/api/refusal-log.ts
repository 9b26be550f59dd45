import type { IncomingMessage } from 'node:http'
import { Effect } from 'effect'
import { LRUCache } from 'lru-cache'
import type { Refusal } from '../../access/refusal.ts'
import { clientAddress } from '../../core/api/proxies.ts'
import { ActiveConfig, NodeInfo } from '../../core/node/node.ts'

const lately = new LRUCache<string, true>({ max: 10_000, ttl: 60_000 })

/** Logs who was turned away for their credential, once a minute for each address. */
export function noteRefusal(
  request: IncomingMessage,
  { code }: Refusal,
): Effect.Effect<void, never, NodeInfo | ActiveConfig> {
  if (code !== 'unauthorized') return Effect.void
  return Effect.gen(function* () {
    const address = clientAddress(request, (yield* ActiveConfig).config)
    const key = `${(yield* NodeInfo).id} ${address}`
    if (lately.has(key)) return
    lately.set(key, true)
    yield* Effect.logInfo('A request had no valid credential', { address })
  })
}
