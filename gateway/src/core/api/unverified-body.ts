/**
 * A signature can only be checked once its body has been read, so anyone can make a node hold such a body. All of them
 * share one allowance of memory. When it is used up the request that has been silent for longest is cut
 * off, so requests that stall cannot keep a real sender's out.
 */
import type { IncomingMessage } from 'node:http'
import { Effect } from 'effect'
import { LRUCache } from 'lru-cache'
import type { Refusal } from '../../access/refusal.ts'
import type { Exchange } from './respond.ts'
import { readBody } from './route.ts'

const MAX_HELD_BYTES = 67_108_864

/** The bytes read so far, by request. */
const held = new LRUCache<IncomingMessage, number>({
  maxSize: MAX_HELD_BYTES,
  sizeCalculation: (bytes) => bytes,
  dispose(_, request, reason) {
    if (reason === 'evict') request.socket.destroy()
  },
})

/** Reads the body as `readBody` does, and counts it as unverified until `verify` has ended. */
export function withUnverifiedBody<A, E, R>(
  exchange: Exchange,
  limit: number,
  ifLarger: () => Refusal,
  verify: (body: Buffer) => Effect.Effect<A, E, R>,
): Effect.Effect<A, E | Refusal, R> {
  const { incoming } = exchange.env
  const count = (bytes: number): void => void (incoming.socket.destroyed || held.set(incoming, bytes))
  return readBody(exchange, limit, ifLarger, count).pipe(
    Effect.flatMap(verify),
    Effect.ensuring(Effect.sync(() => held.delete(incoming))),
  )
}
