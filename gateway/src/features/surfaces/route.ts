/** Where a platform's own requests arrive. The surface verifies them. */
import { Effect } from 'effect'
import { refuse, unavailable } from '../../access/refusal.ts'
import { type App, type Exchange, readBody, type Serve } from '../../core/api/route.ts'
import { Self } from '../../core/node/node.ts'
import { callSurface } from '../outbox/delivery-error.ts'
import type { OpenedSurface } from './opened.ts'

const LARGEST_BODY = 4_194_304

export function addSurfaces(app: App, serve: Serve, surfaces: ReadonlyMap<string, OpenedSurface>): void {
  const handle = Effect.fnUntraced(function* (exchange: Exchange) {
    const { url, method, raw } = exchange.req
    const opened = surfaces.get(exchange.req.param('name') ?? '')
    const answer = opened?.surface.handle?.bind(opened.surface)
    if (!opened || !answer)
      return yield* refuse('not_found', 'No surface takes requests at this address. Check its URL.')
    if ((yield* Self).restraints.isHeld) return yield* unavailable('The server is held after a restore.')
    const body = yield* readBody(exchange, LARGEST_BODY, () =>
      refuse('too_large', `A surface takes ${LARGEST_BODY} bytes.`),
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
  app.all('/surfaces/:name/*', serve.anyone(handle))
}
