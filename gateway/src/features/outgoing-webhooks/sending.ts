/** To the outbox, an outgoing webhook is a surface that only sends. */
import {
  CodeSurfaceConfig,
  type Config,
  messageOf,
  type OutgoingWebhookConfig,
  SetupError,
  type Surface,
  SurfaceRefusal,
  workspaceOfWebhook,
} from '@turnkeep/contracts'
import { createSigner, post, signedHeaders } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { Reloads } from '../../core/node/reloads.ts'
import type { DeliveryTarget } from '../outbox/targets.ts'
import { DeliveryTargets } from '../outbox/targets.ts'
import { surfaceOfWebhook } from './events.ts'

const HTTP_GONE = 410
const HTTP_BUSY_STATUSES = [429, 503]

function parseRetryAfter(retryAfter = ''): number | undefined {
  const ms = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now()
  // A Retry-After does not count as a failure, so a receiver that always says 0 must not be called in a tight loop.
  return Number.isFinite(ms) ? Math.max(ms, 1000) : undefined
}

function createSender(name: string, { url, secret, headers }: OutgoingWebhookConfig): Surface {
  const signer = createSigner(`outgoingWebhooks.${name}`, secret)
  return {
    async send({ key, text }, signal) {
      // The Standard Webhooks specification allows no dot in an id.
      const id = `msg_${key.split('.')[0]}`
      const signed = {
        ...headers,
        'content-type': 'application/json',
        ...signedHeaders(signer, id, new Date(), text),
      }
      const { status, retryAfter } = await post(new URL(url), signed, text, signal)
      if (status >= 200 && status < 300) return { id }
      const reason = `The application answered ${status}.`
      const retryAfterMs = HTTP_BUSY_STATUSES.includes(status) ? parseRetryAfter(retryAfter) : undefined
      throw status === HTTP_GONE || retryAfterMs
        ? new SurfaceRefusal(reason, { retryAfterMs })
        : new Error(reason)
    },
    // There is nothing to search: the event is sent again, and the receiver recognises the repeat by its id.
    find: async () => undefined,
  }
}

function createTargets(config: Config): [string, DeliveryTarget][] {
  return Object.entries(config.outgoingWebhooks).map(([key, webhook]) => {
    const name = surfaceOfWebhook(key)
    const target: DeliveryTarget = {
      name,
      ref: { workspaceId: workspaceOfWebhook(config, webhook), surface: name },
      settings: { ...CodeSurfaceConfig.parse({ type: 'code' }), delivery: webhook.delivery },
      surface: createSender(key, webhook),

      isListening: () => false,
    }
    return [name, target]
  })
}

/** Adds the config's webhooks to the outbox's targets, and updates them at each reload. */
export const openWebhookTargets: Effect.Effect<void, SetupError, Reloads | DeliveryTargets> = Effect.gen(
  function* () {
    const byName = new Map<string, DeliveryTarget>()
    const switchTo = (next: [string, DeliveryTarget][]): Effect.Effect<void> =>
      Effect.sync(() => {
        byName.clear()
        for (const entry of next) byName.set(...entry)
      })
    yield* (yield* Reloads).follow(({ config }) =>
      Effect.map(
        Effect.try({ try: () => createTargets(config), catch: (error) => new SetupError(messageOf(error)) }),
        switchTo,
      ),
    )
    const targets = yield* DeliveryTargets
    targets.add(byName)
  },
)
