/** The HTTP route for a platform's own requests, such as Slack's Events API. The surface verifies each request. */
import { Effect } from 'effect'
import { type Refusal, refuse, unavailable } from '../../access/refusal.ts'
import { countRefusal, logSparingly, tooManyRefusals } from '../../core/api/refusal-limit.ts'
import type { Exchange } from '../../core/api/respond.ts'
import type { HttpRoute } from '../../core/api/route.ts'
import { withUnverifiedBody } from '../../core/api/unverified-body.ts'
import { type NodeInfo, NodeStatus } from '../../core/node/node.ts'
import { callSurface } from '../outbox/delivery-error.ts'
import { Surfaces } from './surfaces.ts'

const MAX_BODY_BYTES = 4_194_304

const handle = Effect.fnUntraced(function* (exchange: Exchange) {
  const { url, method, raw } = exchange.req
  const opened = (yield* Surfaces).get(exchange.req.param('name') ?? '')
  const answer = opened?.surface.handle?.bind(opened.surface)
  if (!opened || !answer)
    return yield* refuse('not_found', 'No surface takes requests at this address. Check its URL.')
  if ((yield* NodeStatus).restrictions.isHeld)
    return yield* unavailable('The server is held after a restore.')
  const hasBody = method !== 'GET' && method !== 'HEAD'
  const askSurface = (body: Buffer): Effect.Effect<Response, Refusal, NodeInfo> => {
    const request = new Request(url, { method, headers: raw.headers, ...(hasBody && { body }) })
    return callSurface(opened.settings.delivery.timeout, () => answer(request)).pipe(
      Effect.tapError(({ reason }) =>
        logSparingly(
          Effect.logWarning('A surface did not answer a request', { surface: opened.name, reason }),
        ),
      ),
      Effect.mapError(() => unavailable('The surface did not take this.')),
    )
  }
  const tooLarge = (): Refusal => refuse('too_large', `A surface takes ${MAX_BODY_BYTES} bytes.`)
  const response = yield* withUnverifiedBody(exchange, MAX_BODY_BYTES, tooLarge, askSurface)
  const wasRefused = response.status === 401 || response.status === 403
  if (wasRefused && (yield* countRefusal(exchange.env.incoming)))
    return yield* tooManyRefusals('The surface refused this one.')
  return response
})

export const surfaceRoute: HttpRoute<Surfaces> = {
  method: 'ALL',
  path: '/surfaces/:name/*',
  handle,
  isPublic: true,
}
