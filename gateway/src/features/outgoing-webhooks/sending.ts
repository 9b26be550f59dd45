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
import type { OpenedSurface } from '../surfaces/opened.ts'
import { surfaceOfWebhook } from './events.ts'

const GONE = 410
const BUSY = [429, 503]

function waitOf(retryAfter = ''): number | undefined {
  const ms = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now()
  // Waiting counts as no failure, so a receiver that always says 0 must not be called in a tight loop.
  return Number.isFinite(ms) ? Math.max(ms, 1000) : undefined
}

function senderOf(name: string, { url, secret, headers }: OutgoingWebhookConfig): Surface {
  const signer = createSigner(`outgoingWebhooks.${name}`, secret)
  return {
    async send({ key, text }, signal) {
      // The standard allows no dot in an id.
      const id = `msg_${key.split('.')[0]}`
      const signed = {
        ...headers,
        'content-type': 'application/json',
        ...signedHeaders(signer, id, new Date(), text),
      }
      const { status, retryAfter } = await post(new URL(url), signed, text, signal)
      if (status >= 200 && status < 300) return { id }
      const reason = `The application answered ${status}.`
      const retryAfterMs = BUSY.includes(status) ? waitOf(retryAfter) : undefined
      throw status === GONE || retryAfterMs ? new SurfaceRefusal(reason, { retryAfterMs }) : new Error(reason)
    },
    // A receiver tells a repeat by its id.
    find: async () => undefined,
  }
}

function openAll(config: Config): [string, OpenedSurface][] {
  return Object.entries(config.outgoingWebhooks).map(([key, webhook]) => {
    const name = surfaceOfWebhook(key)
    const opened: OpenedSurface = {
      name,
      ref: { workspaceId: workspaceOfWebhook(config, webhook), surface: name },
      settings: { ...CodeSurfaceConfig.parse({ type: 'code' }), delivery: webhook.delivery },
      surface: senderOf(key, webhook),
      // Nobody writes from there.
      agent: '',
      issuer: name,
      groups: [],
      isListening: () => false,
    }
    return [name, opened]
  })
}

/** By the names of their surfaces. The map follows the config. */
export const outgoingWebhooks: Effect.Effect<
  ReadonlyMap<string, OpenedSurface>,
  SetupError,
  Reloads
> = Effect.gen(function* () {
  const opened = new Map<string, OpenedSurface>()
  const switchTo = (next: [string, OpenedSurface][]): Effect.Effect<void> =>
    Effect.sync(() => {
      opened.clear()
      for (const entry of next) opened.set(...entry)
    })
  yield* (yield* Reloads).follow(({ config }) =>
    Effect.map(
      Effect.try({ try: () => openAll(config), catch: (error) => new SetupError(messageOf(error)) }),
      switchTo,
    ),
  )
  return opened
})
