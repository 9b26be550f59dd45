/** Where webhooks arrive. The answer is sent only once what it names is committed. */
import { removeOldArrivals } from '@turnkeep/db'
import { Effect, Layer } from 'effect'
import { refuse, unavailable } from '../../access/refusal.ts'
import { jsonResponse, problemResponse } from '../../core/api/respond.ts'
import { type App, type Exchange, readBody, type Serve } from '../../core/api/route.ts'
import { query, type Store, transaction } from '../../core/database/store.ts'
import { createKeyedQueue } from '../../core/intake/keyed-queue.ts'
import { Self } from '../../core/node/node.ts'
import { every } from '../../core/node/worker.ts'
import type { Precedence } from '../config-precedence/feature.ts'
import { accept, keyOf } from './accept.ts'
import { createAllowance } from './allowance.ts'
import { factsOf } from './facts.ts'
import { findHook } from './registry.ts'
import { verify } from './verify.ts'

export const WEBHOOK_PATH = '/webhooks'

const KEPT_DAYS = 30
const PRUNE_MS = 3_600_000

export function addWebhooks(app: App, serve: Serve, precedence: Precedence['Service']): void {
  const spend = createAllowance()
  // A conversation's requests wait for its lock here, so that a flood holds one connection and not the pool.
  const inLine = createKeyedQueue()

  const receive = Effect.fnUntraced(function* (exchange: Exchange) {
    const { config } = yield* Self
    const hookId = exchange.req.param('id') ?? ''
    if (precedence.isOutdated(hookId))
      return yield* unavailable('This gateway has an older config of this webhook.')
    const hook = yield* query((db) => findHook(db, config, hookId))
    if (!hook) return yield* refuse('not_found', 'There is no webhook at this address. Check its URL.')
    const { settings, secrets } = hook
    const body = yield* readBody(exchange, settings.maxBytes, () =>
      refuse('too_large', `This webhook takes ${settings.maxBytes} bytes. Send less, or raise its maxBytes.`),
    )
    const request = { body, header: (name: string) => exchange.req.header(name) }
    const id = yield* verify(settings.verify, request, secrets)
    // Only now, or a stranger could use up the real sender's allowance.
    yield* spend(hook)
    const facts = yield* factsOf(settings, request, id)
    const { deliveryId, status, conversationId, turnId, itemId, repeats } = yield* inLine(
      JSON.stringify([hook.id, keyOf(hook, facts) ?? id]),
      transaction((tx) => accept(tx, hook, facts, config)),
    )
    const answer = { deliveryId, status, conversationId, turnId, itemId, duplicate: repeats > 0 }
    return jsonResponse(exchange, answer, status === 'accepted' ? 202 : 200)
  })

  app.post(`${WEBHOOK_PATH}/:id`, serve.anyone(receive))
  app.all(`${WEBHOOK_PATH}/:id`, (exchange) => {
    exchange.env.outgoing.setHeader('allow', 'POST')
    return problemResponse(exchange, refuse('method_not_allowed', 'Use POST on this path.'))
  })
}

export const arrivalUpkeep: Layer.Layer<never, never, Store> = Layer.effectDiscard(
  every(
    PRUNE_MS,
    'Removing old arrivals',
    query((db) => removeOldArrivals(db, KEPT_DAYS)),
  ),
)
