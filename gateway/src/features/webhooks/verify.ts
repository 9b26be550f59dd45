/** Verifies a request's signature or secret. Signatures are checked on the raw bytes, before anything parses them. */
import { createHash, createHmac, randomUUID, timingSafeEqual } from 'node:crypto'
import type { WebhookSettings } from '@turnkeep/contracts'
import { hashJson } from '@turnkeep/db'
import { Effect } from 'effect'
import { type Refusal, refuse } from '../../access/refusal.ts'

export interface WebhookRequest {
  header(name: string): string | undefined
  body: Buffer
}

type Scheme = WebhookSettings['verify']
/** Returns the request's delivery id, by which repeats are recognised. */
type Verifier = (request: WebhookRequest, secrets: readonly string[]) => Effect.Effect<string, Refusal>

const MAX_CLOCK_SKEW_SECONDS = 300
const MAX_ID_CHARS = 256

/** A bearer secret is only ever compared, so its hash is stored. The other schemes need the secret to sign. */
export function secretToStore(scheme: Scheme, secret: string): string {
  return scheme === 'bearer' ? hashJson(secret) : secret
}

/** Hashing makes the lengths equal, so the time taken tells nothing of either side. */
function anyMatch(given: readonly string[], expected: readonly string[]): boolean {
  const hash = (text: string): Buffer => createHash('sha256').update(text).digest()
  const hashes = expected.map(hash)
  return given.map(hash).some((one) => hashes.some((other) => timingSafeEqual(one, other)))
}

const requiredHeader = ({ header }: WebhookRequest, name: string): Effect.Effect<string, Refusal> => {
  const value = header(name)
  return value ? Effect.succeed(value) : refuse('unauthorized', `This webhook needs the header ${name}.`)
}

const mismatch = (): Refusal =>
  refuse('unauthorized', 'The signature does not match. Sign the exact body with this webhook’s secret.')

const verifyStandard: Verifier = Effect.fnUntraced(function* (request, secrets) {
  const id = yield* requiredHeader(request, 'webhook-id')
  const timestamp = yield* requiredHeader(request, 'webhook-timestamp')
  const signatures = yield* requiredHeader(request, 'webhook-signature')
  if (!/^\d+$/.test(timestamp) || Math.abs(Date.now() / 1000 - Number(timestamp)) > MAX_CLOCK_SKEW_SECONDS) {
    const detail = `webhook-timestamp must be Unix seconds within ${MAX_CLOCK_SKEW_SECONDS} s of now. Check the clock.`
    return yield* refuse('unauthorized', detail)
  }
  const sign = (secret: string): string => {
    const key = secret.startsWith('whsec_') ? Buffer.from(secret.slice('whsec_'.length), 'base64') : secret
    return `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.`).update(request.body).digest('base64')}`
  }
  return anyMatch(signatures.split(' '), secrets.map(sign)) ? id : yield* mismatch()
})

const verifyGitHub: Verifier = Effect.fnUntraced(function* (request, secrets) {
  const signature = yield* requiredHeader(request, 'x-hub-signature-256')
  const sign = (secret: string): string =>
    `sha256=${createHmac('sha256', secret).update(request.body).digest('hex')}`
  if (!anyMatch([signature], secrets.map(sign))) return yield* mismatch()
  return yield* requiredHeader(request, 'x-github-delivery')
})

const verifyBearer: Verifier = Effect.fnUntraced(function* (request, secretHashes) {
  const [, secret = ''] = /^Bearer +(\S+)$/i.exec(yield* requiredHeader(request, 'authorization')) ?? []
  if (!anyMatch([hashJson(secret)], secretHashes))
    return yield* refuse('unauthorized', 'Send this webhook’s secret as "Authorization: Bearer SECRET".')
  return request.header('idempotency-key') || request.header('webhook-id') || randomUUID()
})

const verifiers: Record<Scheme, Verifier> = {
  standard: verifyStandard,
  github: verifyGitHub,
  bearer: verifyBearer,
}

/** What can be checked before the body is read: all of a bearer secret, and that a signature is there. */
export function verifyHeaders(
  scheme: Scheme,
  header: WebhookRequest['header'],
  secrets: readonly string[],
): Effect.Effect<unknown, Refusal> {
  const request = { header, body: Buffer.alloc(0) }
  if (scheme === 'bearer') return verifyBearer(request, secrets)
  return requiredHeader(request, scheme === 'github' ? 'x-hub-signature-256' : 'webhook-signature')
}

/**
 * Whether a scheme signs the body and not the id. Whoever has seen such a request can send it again under a new id,
 * with any other headers, so a repeat must be recognised by its body. A bearer request holds the secret itself.
 */
const leavesIdUnsigned: Record<Scheme, boolean> = { standard: false, github: true, bearer: false }

export function bodyHashOf(scheme: Scheme, { body }: WebhookRequest): string | undefined {
  return leavesIdUnsigned[scheme] ? createHash('sha256').update(body).digest('hex') : undefined
}

export function verify(
  scheme: Scheme,
  request: WebhookRequest,
  secrets: readonly string[],
): Effect.Effect<string, Refusal> {
  return Effect.flatMap(verifiers[scheme](request, secrets), (id) =>
    id.length > MAX_ID_CHARS
      ? refuse('invalid_request', `A delivery’s id may have ${MAX_ID_CHARS} characters.`)
      : Effect.succeed(id),
  )
}
