import { operations, Position } from '@turnkeep/contracts'
import { Effect } from 'effect'
import { z } from 'zod'
import { type Caller, eventFor, visibleEventTypes } from '../../access/caller.ts'
import { streamEvents } from '../../core/api/event-stream.ts'
import { type Api, whileAuthorized } from '../../core/api/handler.ts'
import { checkInput } from '../../core/api/input.ts'
import type { Exchange } from '../../core/api/route.ts'
import { openFeed, type Subscriber } from '../../core/feed/feed.ts'
import { permitRequest } from '../operations/perform.ts'

const Resumption = z.object({ 'Last-Event-ID': Position.optional() })

/** Passes on only what the caller's role may see. */
export function screened<E>(caller: Caller, subscriber: Subscriber<E>): Subscriber<E> {
  const types = visibleEventTypes(caller)
  return {
    delta: subscriber.delta,
    event: (event) => (types.includes(event.type) ? subscriber.event(eventFor(caller, event)) : Effect.void),
  }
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

    return yield* streamEvents(exchange, (send) => {
      const subscriber = screened(caller, {
        event: (event) => send({ id: event.seq, data: event }),
        delta: (delta) => send({ name: 'delta', data: delta }),
      })
      return whileAuthorized(caller, feed.run(subscriber)).pipe(
        Effect.catchTag('Refusal', (refusal) => send({ name: 'problem', data: refusal.toProblem() })),
      )
    })
  }, Effect.scoped)
