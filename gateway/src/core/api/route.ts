/** What a feature needs in order to serve an HTTP route of its own. */
import type { Operation } from '@turnkeep/contracts'
import { Effect } from 'effect'
import type { Caller } from '../../access/caller.ts'
import { type Refusal, refuse } from '../../access/refusal.ts'
import type { StoreError } from '../database/store.ts'
import type { Membership } from '../node/membership.ts'
import type { NodeServices } from '../node/node.ts'
import { ActiveConfig } from '../node/node.ts'
import { authenticate } from './authenticate.ts'
import type { Api } from './handler.ts'
import { largestRequest, parseJson, tooLarge } from './input.ts'
import type { Exchange } from './respond.ts'

/** The request's body. Reading stops at `limit` bytes, and the request is then refused with `ifLarger`. */
export const readBody = Effect.fnUntraced(function* (
  { env: { incoming } }: Exchange,
  limit: number,
  ifLarger: () => Refusal,
  onProgress?: (bytesRead: number) => void,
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
        onProgress?.(size)
      }
      return Buffer.concat(chunks)
    },
    catch: () => refuse('invalid_request', 'The body broke off before its end. Send it again.'),
  })
  return body ?? (yield* ifLarger())
})

/** The body as JSON, or an empty object if there is none. */
export const readJson: (exchange: Exchange) => Api<unknown> = Effect.fnUntraced(function* (exchange) {
  const { config } = yield* ActiveConfig
  const body = yield* readBody(exchange, largestRequest(config), () => tooLarge(config))
  return body.length === 0 ? {} : yield* parseJson(body)
})

export type AuthenticatedRoute = (exchange: Exchange, caller: Caller) => Api<Response>

/** A route that is no operation of the API's table, such as a webhook's address or a download. */
export interface HttpRoute<Needs = never> {
  method: Operation['method'] | 'ALL'
  /** In Hono's syntax. */
  path: string
  /** It must check a credential itself, or be wrapped in `authenticated`. It is interrupted if the client goes away. */
  handle(exchange: Exchange): Api<Response, Needs>
  /** Whether the public listener serves it too. */
  isPublic?: boolean
  /** For a route whose errors are not `application/problem+json`. */
  renderRefusal?(exchange: Exchange, refusal: Refusal): Response
}

/** A route that every node serves, whatever its role. It has only the services that every node has. */
export interface NodeRoute {
  path: string
  handle(exchange: Exchange): Effect.Effect<Response, StoreError, NodeServices | Membership>
}

export function authenticated(route: AuthenticatedRoute): HttpRoute['handle'] {
  return (exchange) =>
    Effect.flatMap(authenticate(exchange.env.incoming), (caller) => route(exchange, caller))
}
