/** One HTTP request and its answer, as an effect. */
import type { HttpBindings } from '@hono/node-server'
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response'
import { Effect, Exit } from 'effect'
import type { Context, Hono } from 'hono'
import type { Caller } from '../../access/caller.ts'
import { type Refusal, refuse } from '../../access/refusal.ts'
import { noteRefusal } from '../../server/http/refusal-log.ts'
import { failAsRefusal } from '../../server/operations/perform.ts'
import { Self } from '../node/node.ts'
import { authenticate } from './authenticate.ts'
import type { Api, ApiServices } from './handler.ts'
import { largestRequest, parseJson, tooLarge } from './input.ts'
import { problemResponse } from './respond.ts'

export type App = Hono<{ Bindings: HttpBindings }>
export type Exchange = Context<{ Bindings: HttpBindings }>

/** It stops reading at `limit`. */
export const readBody = Effect.fnUntraced(function* (
  { env: { incoming } }: Exchange,
  limit: number,
  ifLarger: () => Refusal,
): Effect.fn.Return<Buffer, Refusal> {
  if (Number(incoming.headers['content-length']) > limit) return yield* ifLarger()
  const body = yield* Effect.tryPromise({
    async try() {
      const chunks: Buffer[] = []
      let size = 0
      for await (const chunk of incoming.iterator({ destroyOnReturn: false })) {
        size += chunk.length
        if (size > limit) return undefined
        chunks.push(chunk)
      }
      return Buffer.concat(chunks)
    },
    catch: () => refuse('invalid_request', 'The body broke off before its end. Send it again.'),
  })
  return body ?? (yield* ifLarger())
})

/** The body as JSON, or an empty object if there is none. */
export const readJson: (exchange: Exchange) => Api<unknown> = Effect.fnUntraced(function* (exchange) {
  const { config } = yield* Self
  const body = yield* readBody(exchange, largestRequest(config), () => tooLarge(config))
  return body.length === 0 ? {} : yield* parseJson(body)
})

export type AuthenticatedRoute = (exchange: Exchange, caller: Caller) => Api<Response>

type Render = (exchange: Exchange, refusal: Refusal) => Response
type Handler = (exchange: Exchange) => Promise<Response>

/** Makes Hono handlers that run a route, and interrupt it if the client goes away. */
export interface Serve {
  /** Authenticates first. */
  (route: AuthenticatedRoute, render?: Render): Handler
  /** For a route that checks a credential of its own. */
  anyone(route: (exchange: Exchange) => Api<Response>, render?: Render): Handler
}

export const makeServe: Effect.Effect<Serve, never, ApiServices> = Effect.gen(function* () {
  const fork = Effect.runForkWith(yield* Effect.context<ApiServices>())
  const anyone: Serve['anyone'] =
    (route, render = problemResponse) =>
    (exchange) => {
      const answer = Effect.catch(failAsRefusal(route(exchange)), (refusal) =>
        Effect.map(noteRefusal(exchange.env.incoming, refusal), () => render(exchange, refusal)),
      )
      const fiber = fork(answer)
      exchange.env.outgoing.once('close', () => fiber.interruptUnsafe())
      return new Promise((resolve) =>
        fiber.addObserver((exit) => resolve(Exit.isSuccess(exit) ? exit.value : RESPONSE_ALREADY_SENT)),
      )
    }
  const authenticated = (route: AuthenticatedRoute, render?: Render): Handler =>
    anyone(
      (exchange) => Effect.flatMap(authenticate(exchange.env.incoming), (caller) => route(exchange, caller)),
      render,
    )
  return Object.assign(authenticated, { anyone })
})
