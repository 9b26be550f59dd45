import { operations, Position } from '@turnkeep/contracts'
import { Effect } from 'effect'
import { z } from 'zod'
import type { Caller } from '../../access/caller.ts'
import type { Refusal } from '../../access/refusal.ts'
import type { Hangup } from '../../core/api/client-writer.ts'
import type { SendEvent } from '../../core/api/event-stream.ts'
import { streamEvents } from '../../core/api/event-stream.ts'
import type { ApiServices } from '../../core/api/handler.ts'
import { type Api, permitRequest, whileAuthorized } from '../../core/api/handler.ts'
import { checkInput } from '../../core/api/input.ts'
import type { Exchange } from '../../core/api/respond.ts'
import type { AuthenticatedRoute } from '../../core/api/route.ts'
import { sendChanges } from '../../core/feed/changes.ts'
import { openFeed } from '../../core/feed/feed.ts'
import { checkChangesSubscription, filterForCaller } from '../api/subscriptions.ts'

const Resumption = z.object({ 'Last-Event-ID': Position.optional() })

/** If the caller loses access or the node stops, the stream ends with an event named `problem`. */
function untilRefused(
  caller: Caller,
  send: SendEvent,
  stream: Effect.Effect<never, Hangup | Refusal, ApiServices>,
): Effect.Effect<void, Hangup, ApiServices> {
  return whileAuthorized(caller, stream).pipe(
    Effect.catchTag('Refusal', (refusal) => send({ name: 'problem', data: refusal.toProblem() })),
  )
}

/** `conversations.events` as a stream. A stored event is an unnamed message whose id is its sequence number. */
export const followEvents: (exchange: Exchange, caller: Caller, input: object) => Api<Response> =
  Effect.fnUntraced(function* (exchange, caller, input) {
    const operation = operations['conversations.events']
    yield* permitRequest(caller, operation.roles)
    const { id, after } = yield* checkInput(operation.input, input)
    const header = { 'Last-Event-ID': exchange.req.header('last-event-id') || undefined }
    const resumed = (yield* checkInput(Resumption, header))['Last-Event-ID']
    const feed = yield* openFeed(caller, id, resumed ?? after)

    return yield* streamEvents(exchange, (send) =>
      filterForCaller(caller, {
        event: (event) => send({ id: event.seq, data: event }),
        delta: (delta) => send({ name: 'delta', data: delta }),
      }).pipe(Effect.flatMap((subscriber) => untilRefused(caller, send, feed.run(subscriber)))),
    )
  }, Effect.scoped)

export const followChanges: AuthenticatedRoute = Effect.fnUntraced(function* (exchange, caller) {
  const workspace = yield* checkChangesSubscription(caller, exchange.req.query())
  return yield* streamEvents(exchange, (send) =>
    untilRefused(
      caller,
      send,
      sendChanges(caller, workspace, (data) => send({ data })),
    ),
  )
})
