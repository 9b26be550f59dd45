/** The HTTP route for incoming webhooks. A request is answered only after its turn or work item is committed. */
import { firstDeliveryOf, removeOldArrivals } from '@turnkeep/db'
import { Effect, type Scope } from 'effect'
import { RateLimiterMemory } from 'rate-limiter-flexible'
import { type Refusal, refuse, unavailable } from '../../access/refusal.ts'
import { spendOrRefuse } from '../../core/api/rate-limit.ts'
import { checkCredential, failRefused } from '../../core/api/refusal-limit.ts'
import { type Exchange, jsonResponse } from '../../core/api/respond.ts'
import type { HttpRoute } from '../../core/api/route.ts'
import { withUnverifiedBody } from '../../core/api/unverified-body.ts'
import { query, type Store, transaction } from '../../core/database/store.ts'
import { CallerTrace } from '../../core/intake/caller-trace.ts'
import { createKeyedQueue } from '../../core/intake/keyed-queue.ts'
import { ActiveConfig, NodeInfo } from '../../core/node/node.ts'
import { every } from '../../core/node/worker.ts'
import { Precedence } from '../config-precedence/feature.ts'
import { acceptRequest, threadKeyOf } from './accept.ts'
import { factsOf } from './facts.ts'
import { findWebhookEntry, type WebhookEntry } from './registry.ts'
import { bodyHashOf, verify, verifyHeaders } from './verify.ts'

/** Counts each webhook's requests in this process. */
function createRateLimit(): (webhook: WebhookEntry) => Effect.Effect<unknown, Refusal> {
  const byLimit = new Map<number, RateLimiterMemory>()
  return ({ id, settings: { requestsPerMinute } }) => {
    const limiter =
      byLimit.get(requestsPerMinute) ?? new RateLimiterMemory({ points: requestsPerMinute, duration: 60 })
    byLimit.set(requestsPerMinute, limiter)
    return spendOrRefuse(limiter, id, `This webhook takes ${requestsPerMinute} requests a minute.`)
  }
}

/** The body is read only once the headers give no reason to refuse the request. */
const readVerified = Effect.fnUntraced(function* (exchange: Exchange, webhookId: string) {
  const [{ config }, { sealer }] = [yield* ActiveConfig, yield* NodeInfo]
  const { incoming } = exchange.env
  const header = (name: string): string | undefined => exchange.req.header(name)
  const checkHeaders = Effect.gen(function* () {
    const webhook = yield* query((db) => findWebhookEntry(db, config, webhookId, sealer))
    if (!webhook) return yield* refuse('not_found', 'There is no webhook at this address. Check its URL.')
    if (webhook.secrets.length === 0)
      return yield* unavailable('This node’s TURNKEEP_SECRET_KEY does not open the webhook’s secret.')
    yield* verifyHeaders(webhook.settings.verify, header, webhook.secrets)
    return webhook
  })
  const webhook = yield* checkCredential(incoming, checkHeaders)
  const { settings, secrets } = webhook
  const tooLarge = (): Refusal =>
    refuse('too_large', `This webhook takes ${settings.maxBytes} bytes. Send less, or raise its maxBytes.`)
  return yield* withUnverifiedBody(exchange, settings.maxBytes, tooLarge, (body) => {
    const request = { body, header }
    return Effect.map(verify(settings.verify, request, secrets), (id) => ({ webhook, request, id }))
  }).pipe(
    Effect.catch((refusal) => (refusal.code === 'unauthorized' ? failRefused(incoming, refusal) : refusal)),
  )
})

export const WEBHOOK_PATH = '/webhooks'

const RETENTION_DAYS = 30
const PRUNE_INTERVAL_MS = 3_600_000

export function createWebhookRoutes(): HttpRoute<Precedence>[] {
  const countRequest = createRateLimit()
  // Requests for one conversation queue here, so that a flood waits for its lock on one connection and not on all.
  const conversationQueue = createKeyedQueue()

  const receive = Effect.fnUntraced(function* (exchange: Exchange) {
    const { config } = yield* ActiveConfig
    const webhookId = exchange.req.param('id') ?? ''
    if ((yield* Precedence).isOutdated(webhookId))
      return yield* unavailable('This gateway has an older config of this webhook.')
    const { webhook, request, id } = yield* readVerified(exchange, webhookId)
    const { settings } = webhook
    // Counted only after verification, or a stranger could use up the real sender's rate limit.
    yield* countRequest(webhook)
    const facts = yield* factsOf(settings, request, id)
    const trace = yield* CallerTrace
    const bodyHash = bodyHashOf(settings.verify, request)
    const { deliveryId, status, conversationId, turnId, itemId, repeats } = yield* conversationQueue(
      JSON.stringify([webhook.id, threadKeyOf(webhook, facts) ?? bodyHash ?? id]),
      transaction(async (tx) => {
        // A body that came before counts as its first delivery, and so as a repeat.
        const delivery = { workspaceId: webhook.workspaceId, webhookId: webhook.id, deliveryId: id }
        const firstId = bodyHash ? await firstDeliveryOf(tx.db, { ...delivery, bodyHash }) : id
        return acceptRequest(tx, { ...webhook, trace }, { ...facts, id: firstId }, config)
      }),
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
  PRUNE_INTERVAL_MS,
  'Removing old arrivals',
  query((db) => removeOldArrivals(db, RETENTION_DAYS)),
)
