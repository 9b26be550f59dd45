/** Carries hints between processes by NOTIFY: after the commit, batched and in order. */
import { MAX_NOTIFICATION_BYTES, type NodeSession } from '@turnkeep/db'
import { Effect, Queue, type Scope } from 'effect'
import { z } from 'zod'
import { liftDatabaseCall, type StoreError } from '../database/store.ts'
import { type Hint, type HintBus, SharedHint } from '../hints/hints.ts'

/** When the database is slower than the hints, the oldest are dropped. */
const MAX_WAITING = 10_000
const ROOM_FOR_HINTS = MAX_NOTIFICATION_BYTES - 100

/** A node of another version may send kinds that this one does not know. */
const Payload = z.object({ from: z.string(), hints: z.array(SharedHint.nullable().catch(null)) })

function pack(from: string, hints: readonly Hint[]): string[] {
  const batches: string[][] = []
  let room = 0
  for (const json of hints.map((hint) => JSON.stringify(hint))) {
    const bytes = Buffer.byteLength(json) + 1
    if (bytes > room) {
      batches.push([])
      room = ROOM_FOR_HINTS
    }
    batches.at(-1)?.push(json)
    room -= bytes
  }
  return batches.map((batch) => `{"from":"${from}","hints":[${batch.join(',')}]}`)
}

export function receiveHints(bus: HintBus, nodeId: string, payload: string): void {
  if (payload.startsWith(`{"from":"${nodeId}"`)) return
  let hints: (Hint | null)[]
  try {
    hints = Payload.parse(JSON.parse(payload)).hints
  } catch {
    // Anyone who can connect to the database can notify this channel.
    return
  }
  for (const hint of hints) if (hint) bus.deliver(hint)
}

/** Sends until the session fails. When interrupted, it first sends what is waiting. */
export const sendHints = Effect.fnUntraced(function* (
  bus: HintBus,
  nodeId: string,
  session: NodeSession,
): Effect.fn.Return<never, StoreError, Scope.Scope> {
  const waiting = yield* Queue.sliding<Hint>(MAX_WAITING)
  const send = (hints: readonly Hint[]): Effect.Effect<void, StoreError> =>
    hints.length === 0 ? Effect.void : liftDatabaseCall(() => session.notify(pack(nodeId, hints)))
  yield* bus.tap((hint) => hint.kind !== 'stored' && session.hasPeers() && Queue.offerUnsafe(waiting, hint))
  return yield* Queue.takeAll(waiting).pipe(
    Effect.flatMap(send),
    Effect.forever,
    Effect.onInterrupt(() => Queue.clear(waiting).pipe(Effect.flatMap(send), Effect.ignore)),
  )
}, Effect.scoped)
