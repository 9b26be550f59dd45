/** One HTTP request and its answer, as an effect. */
import type { HttpBindings } from '@hono/node-server'
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response'
import { Effect, Exit } from 'effect'
import type { Context, Hono } from 'hono'
import { authenticate } from '../access/authenticate.ts'
import type { Caller } from '../access/caller.ts'
import { Self } from '../node/self.ts'
import { type Refusal, refuse } from '../refusal.ts'
import type { Api, ApiServices } from './handler.ts'
import { largestRequest, parseJson, tooLarge } from './input.ts'
import { presentable } from './perform.ts'
import { problemResponse } from './respond.ts'

export type App = Hono<{ Bindings: HttpBindings }>
export type Exchange = Context<{ Bindings: HttpBindings }>

/** The body as JSON, or an empty object if there is none. It stops reading at the size limit. */
export const readJson: (exchange: Exchange) => Api<unknown> = Effect.fnUntraced(function* ({
  env: { incoming },
}) {
  const { config } = yield* Self
  const limit = largestRequest(config)
  if (Number(incoming.headers['content-length']) > limit) return yield* tooLarge(config)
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
  if (!body) return yield* tooLarge(config)
  return body.length === 0 ? {} : yield* parseJson(body)
})

export type Route = (exchange: Exchange, caller: Caller) => Api<Response>

/** Makes a Hono handler that authenticates, runs `route`, and interrupts it if the client goes away. */
export type Serve = (
  route: Route,
  render?: (exchange: Exchange, refusal: Refusal) => Response,
) => (exchange: Exchange) => Promise<Response>

export const makeServe: Effect.Effect<Serve, never, ApiServices> = Effect.map(
  Effect.context<ApiServices>(),
  (services) => {
    const fork = Effect.runForkWith(services)
    return (route, render = problemResponse) =>
      (exchange) => {
        const answer = authenticate(exchange.req.header('authorization')).pipe(
          Effect.flatMap((caller) => route(exchange, caller)),
          presentable,
          Effect.catch((refusal) => Effect.sync(() => render(exchange, refusal))),
        )
        const fiber = fork(answer)
        exchange.env.outgoing.once('close', () => fiber.interruptUnsafe())
        return new Promise((resolve) =>
          fiber.addObserver((exit) => resolve(Exit.isSuccess(exit) ? exit.value : RESPONSE_ALREADY_SENT)),
        )
      }
  },
)
