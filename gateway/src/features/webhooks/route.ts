/** Where webhooks arrive. The answer is sent only once what it names is committed. */
import { removeOldArrivals } from '@turnkeep/db'
import type { Scope } from 'effect'
import { Effect } from 'effect'
import type { Refusal } from '../../access/refusal.ts'
import { refuse, unavailable } from '../../access/refusal.ts'
import type { Exchange } from '../../core/api/respond.ts'
import { jsonResponse } from '../../core/api/respond.ts'
import type { HttpRoute } from '../../core/api/route.ts'
import { readBody } from '../../core/api/route.ts'
import { query, type Store, transaction } from '../../core/database/store.ts'
import { createKeyedQueue } from '../../core/intake/keyed-queue.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { every } from '../../core/node/worker.ts'
import { Precedence } from '../config-precedence/feature.ts'
import { accept, keyOf } from './accept.ts'
import { createAllowance } from './allowance.ts'
import { factsOf } from './facts.ts'
import { findWebhookEntry } from './registry.ts'
import { verify } from './verify.ts'

export const WEBHOOK_PATH = '/webhooks'

const KEPT_DAYS = 30
const PRUNE_MS = 3_600_000

export function createWebhookRoutes(): HttpRoute<Precedence>[] {
  const spend = createAllowance()
  // A conversation's requests wait for its lock here, so that a flood holds one connection and not the pool.
  const inLine = createKeyedQueue()

  const receive = Effect.fnUntraced(function* (exchange: Exchange) {
    const { config } = yield* ActiveConfig
    const webhookId = exchange.req.param('id') ?? ''
    if ((yield* Precedence).isOutdated(webhookId))
      return yield* unavailable('This gateway has an older config of this webhook.')
    const webhook = yield* query((db) => findWebhookEntry(db, config, webhookId))
    if (!webhook) return yield* refuse('not_found', 'There is no webhook at this address. Check its URL.')
    const { settings, secrets } = webhook
    const body = yield* readBody(exchange, settings.maxBytes, () =>
      refuse('too_large', `This webhook takes ${settings.maxBytes} bytes. Send less, or raise its maxBytes.`),
    )
    const request = { body, header: (name: string) => exchange.req.header(name) }
    const id = yield* verify(settings.verify, request, secrets)
    // Only now, or a stranger could use up the real sender's allowance.
    yield* spend(webhook)
    const facts = yield* factsOf(settings, request, id)
    const { deliveryId, status, conversationId, turnId, itemId, repeats } = yield* inLine(
      JSON.stringify([webhook.id, keyOf(webhook, facts) ?? id]),
      transaction((tx) => accept(tx, webhook, facts, config)),
    )
    const answer = { deliveryId, status, conversationId, turnId, itemId, duplicate: repeats > 0 }
    return jsonResponse(exchange, answer, status === 'accepted' ? 202 : 200)
  })

  function refuseMethod(exchange: Exchange): Refusal {
    exchange.env.outgoing.setHeader('allow', 'POST')
    return refuse('method_not_allowed', 'Use POST on this path.')
  }
  const path = `${WEBHOOK_PATH}/:id`
  return [
    { method: 'POST', path, handle: receive, isPublic: true },
    { method: 'ALL', path, handle: refuseMethod, isPublic: true },
  ]
}

export const startArrivalSweep: Effect.Effect<void, never, Store | Scope.Scope> = every(
  PRUNE_MS,
  'Removing old arrivals',
  query((db) => removeOldArrivals(db, KEPT_DAYS)),
)
