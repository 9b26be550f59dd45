/** The HTTP route for a platform's own requests, such as Slack's Events API. The surface verifies each request. */
import { Effect } from 'effect'
import { refuse, unavailable } from '../../access/refusal.ts'
import type { Exchange } from '../../core/api/respond.ts'
import type { HttpRoute } from '../../core/api/route.ts'
import { readBody } from '../../core/api/route.ts'
import { NodeStatus } from '../../core/node/node.ts'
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
  const body = yield* readBody(exchange, MAX_BODY_BYTES, () =>
    refuse('too_large', `A surface takes ${MAX_BODY_BYTES} bytes.`),
  )
  const hasBody = method !== 'GET' && method !== 'HEAD'
  const request = new Request(url, { method, headers: raw.headers, ...(hasBody && { body }) })
  return yield* callSurface(opened.settings.delivery.timeout, () => answer(request)).pipe(
    Effect.tapError(({ reason }) =>
      Effect.logWarning('A surface did not answer a request', { surface: opened.name, reason }),
    ),
    Effect.mapError(() => unavailable('The surface did not take this.')),
  )
})

export const surfaceRoute: HttpRoute<Surfaces> = {
  method: 'ALL',
  path: '/surfaces/:name/*',
  handle,
  isPublic: true,
}
