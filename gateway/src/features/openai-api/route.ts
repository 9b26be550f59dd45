/** The steps of a request for a reply, whatever its format: check it, have it accepted once, and respond. */
import { senders } from '@turnkeep/contracts'
import { Effect } from 'effect'
import type { z } from 'zod'
import { authorityOf } from '../../access/authority.ts'
import type { Caller } from '../../access/caller.ts'
import { type Api, permitRequest } from '../../core/api/handler.ts'
import { checkInput } from '../../core/api/input.ts'
import type { Exchange } from '../../core/api/respond.ts'
import { type AuthenticatedRoute, readJson } from '../../core/api/route.ts'
import { readHeaders } from './request.ts'
import {
  createRequestMemory,
  forbidRetry,
  REFUSAL_WINDOW_MS,
  RETRY_WINDOW_MS,
  retriesBlindly,
  saysItIsRetry,
} from './retries.ts'
import type { Client, Submitted } from './submit.ts'

export interface ReplyFormat<Request> {
  schema: z.ZodType<Request>
  submit(client: Client, request: Request): Api<Submitted>
  respond(exchange: Exchange, client: Client, request: Request, submitted: Submitted): Api<Response>
}

function describeTurn({ env: { outgoing } }: Exchange, { receipt, omitted }: Submitted): void {
  outgoing.setHeader('x-turn-id', receipt.turnId)
  outgoing.setHeader('x-conversation-id', receipt.conversationId)
  if (omitted > 0) outgoing.setHeader('x-omitted-messages', omitted)
}

export function replyRoute<Request>(format: ReplyFormat<Request>): AuthenticatedRoute {
  /** For a client that retries blindly, only the lost connection tells its retry from a second, equal request. */
  const abandoned = createRequestMemory<Submitted>(RETRY_WINDOW_MS)
  /** The retry of a refused request has no first turn to find, and must not take that of an equal, earlier request. */
  const refused = createRequestMemory<true>(REFUSAL_WINDOW_MS)

  const serve = Effect.fnUntraced(function* (exchange: Exchange, caller: Caller, mayBeAccepted: boolean) {
    yield* permitRequest(caller, senders)
    const body = yield* readJson(exchange)
    const request = yield* checkInput(format.schema, body)
    const headers = yield* readHeaders(exchange)
    const client = { caller, headers, mayBeAccepted }
    const identity = retriesBlindly(exchange) ? [authorityOf(caller), headers, body] : undefined

    const submitted =
      (identity && abandoned.take(identity)) ??
      (yield* format.submit(client, request).pipe(
        // The commit may have gone through before the database went away.
        Effect.tapErrorTag('DatabaseUnavailable', () =>
          Effect.sync(() => headers['Idempotency-Key'] === undefined && forbidRetry(exchange)),
        ),
      ))
    forbidRetry(exchange)
    describeTurn(exchange, submitted)
    const responding = format.respond(exchange, client, request, submitted)
    if (!identity) return yield* responding
    return yield* Effect.onInterrupt(responding, () =>
      Effect.sync(() => {
        // No client retries a stream that has begun.
        if (!exchange.env.outgoing.headersSent)
          abandoned.add(identity, { ...submitted, idleConversation: undefined })
      }),
    )
  })

  return (exchange, caller) => {
    // A rate limit refuses a request before its body is read, so the body's length stands for it.
    const identity = [caller.tokenId, exchange.env.incoming.headers['content-length']]
    const mayBeAccepted = saysItIsRetry(exchange) && !refused.take(identity)
    return Effect.tapErrorTag(serve(exchange, caller, mayBeAccepted), 'Refusal', ({ retryAfter }) =>
      Effect.sync(() => retryAfter && !mayBeAccepted && refused.add(identity, true)),
    )
  }
}
