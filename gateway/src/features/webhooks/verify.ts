/** Proves where a request is from, over its bytes as they came and before anything parses them. */
import { createHash, createHmac, randomUUID, timingSafeEqual } from 'node:crypto'
import type { WebhookSettings } from '@turnkeep/contracts'
import { hashJson } from '@turnkeep/db'
import { Effect } from 'effect'
import { type Refusal, refuse } from '../../access/refusal.ts'

export interface Incoming {
  header(name: string): string | undefined
  body: Buffer
}

type Scheme = WebhookSettings['verify']
/** Gives the delivery's id. */
type Verifier = (request: Incoming, secrets: readonly string[]) => Effect.Effect<string, Refusal>

const TOLERANCE_S = 300
const LONGEST_ID = 256

/** A bearer secret is only compared, so its digest is enough. */
export function keptSecret(scheme: Scheme, secret: string): string {
  return scheme === 'bearer' ? hashJson(secret) : secret
}

/** Hashing makes the lengths equal, so the time taken tells nothing of either side. */
function anyMatch(given: readonly string[], expected: readonly string[]): boolean {
  const hash = (text: string): Buffer => createHash('sha256').update(text).digest()
  const hashes = expected.map(hash)
  return given.map(hash).some((one) => hashes.some((other) => timingSafeEqual(one, other)))
}

const required = ({ header }: Incoming, name: string): Effect.Effect<string, Refusal> => {
  const value = header(name)
  return value ? Effect.succeed(value) : refuse('unauthorized', `This webhook needs the header ${name}.`)
}

const mismatch = (): Refusal =>
  refuse('unauthorized', 'The signature does not match. Sign the exact body with this webhook’s secret.')

const standard: Verifier = Effect.fnUntraced(function* (request, secrets) {
  const id = yield* required(request, 'webhook-id')
  const timestamp = yield* required(request, 'webhook-timestamp')
  const signatures = yield* required(request, 'webhook-signature')
  if (!/^\d+$/.test(timestamp) || Math.abs(Date.now() / 1000 - Number(timestamp)) > TOLERANCE_S) {
    const detail = `webhook-timestamp must be Unix seconds within ${TOLERANCE_S} s of now. Check the clock.`
    return yield* refuse('unauthorized', detail)
  }
  const sign = (secret: string): string => {
    const key = secret.startsWith('whsec_') ? Buffer.from(secret.slice('whsec_'.length), 'base64') : secret
    return `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.`).update(request.body).digest('base64')}`
  }
  return anyMatch(signatures.split(' '), secrets.map(sign)) ? id : yield* mismatch()
})

const github: Verifier = Effect.fnUntraced(function* (request, secrets) {
  const signature = yield* required(request, 'x-hub-signature-256')
  const sign = (secret: string): string =>
    `sha256=${createHmac('sha256', secret).update(request.body).digest('hex')}`
  if (!anyMatch([signature], secrets.map(sign))) return yield* mismatch()
  return yield* required(request, 'x-github-delivery')
})

const bearer: Verifier = Effect.fnUntraced(function* (request, digests) {
  const [, secret = ''] = /^Bearer +(\S+)$/i.exec(yield* required(request, 'authorization')) ?? []
  if (!anyMatch([hashJson(secret)], digests))
    return yield* refuse('unauthorized', 'Send this webhook’s secret as "Authorization: Bearer SECRET".')
  return request.header('idempotency-key') || request.header('webhook-id') || randomUUID()
})

const verifiers: Record<Scheme, Verifier> = { standard, github, bearer }

export function verify(
  scheme: Scheme,
  request: Incoming,
  secrets: readonly string[],
): Effect.Effect<string, Refusal> {
  return Effect.flatMap(verifiers[scheme](request, secrets), (id) =>
    id.length > LONGEST_ID
      ? refuse('invalid_request', `A delivery’s id may have ${LONGEST_ID} characters.`)
      : Effect.succeed(id),
  )
}
