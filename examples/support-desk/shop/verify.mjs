// Checks that a request comes from Turnkeep, by the Standard Webhooks scheme.
import { createHmac, timingSafeEqual } from 'node:crypto'

const TOLERANCE_SECONDS = 300

function isSigned(secret, text, signatures = '') {
  const expected = Buffer.from(`v1,${createHmac('sha256', secret).update(text).digest('base64')}`)
  return signatures
    .split(' ')
    .map((signature) => Buffer.from(signature))
    .some((given) => given.length === expected.length && timingSafeEqual(given, expected))
}

/** What Turnkeep vouches for about the call, or undefined if any part of it is not genuine. */
export function verify(secret, headers, body) {
  const { 'webhook-id': id, 'webhook-timestamp': time, 'turnkeep-context': context } = headers
  const isGenuine =
    Math.abs(Date.now() / 1000 - Number(time)) <= TOLERANCE_SECONDS &&
    isSigned(secret, `${id}.${time}.${body}`, headers['webhook-signature']) &&
    isSigned(secret, `context_${id}.${time}.${context}`, headers['turnkeep-context-signature']) &&
    // The key itself is not signed, so a replay could otherwise bring a new one.
    headers['idempotency-key'] === id
  return isGenuine ? JSON.parse(context) : undefined
}
