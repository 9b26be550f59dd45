import type { IncomingMessage } from 'node:http'
import { Effect } from 'effect'
import { LRUCache } from 'lru-cache'
import type { Refusal } from '../../access/refusal.ts'
import { clientAddress } from '../../core/api/proxies.ts'
import { Self } from '../../core/node/node.ts'

const lately = new LRUCache<string, true>({ max: 10_000, ttl: 60_000 })

/** Logs who was turned away for their credential, once a minute for each address. */
export function noteRefusal(request: IncomingMessage, { code }: Refusal): Effect.Effect<void, never, Self> {
  if (code !== 'unauthorized') return Effect.void
  return Self.use(({ id, config }) => {
    const address = clientAddress(request, config)
    if (lately.has(`${id} ${address}`)) return Effect.void
    lately.set(`${id} ${address}`, true)
    return Effect.logInfo('A request had no valid credential', { address })
  })
}
