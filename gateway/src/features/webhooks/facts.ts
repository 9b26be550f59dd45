/** Reads a verified request's id, event and payload (its "facts"), and applies the webhook's filter to them. */
import { parseKeepingDigits, type WebhookFacts, type WebhookSettings } from '@turnkeep/contracts'
import { compare, valueAt } from '@turnkeep/runtime'
import { Effect, Predicate } from 'effect'
import { type Refusal, refuse } from '../../access/refusal.ts'
import { parseJson } from '../../core/api/input.ts'
import type { WebhookRequest } from './verify.ts'

const MAX_FORM_FIELDS = 10_000

/** A JSON body is parsed whatever its content type, since `curl -d` labels it as a form. */
function payloadOf({ header, body }: WebhookRequest): Effect.Effect<unknown, Refusal> {
  const type = header('content-type')?.toLowerCase() ?? ''
  if (body.length === 0) return Effect.succeed(null)
  if (/^application\/([\w.-]+\+)?json\b/.test(type)) return parseJson(body, parseKeepingDigits)
  return Effect.catch(parseJson(body, parseKeepingDigits), (refusal) => {
    if (refusal.code !== 'invalid_json') return refusal
    if (!type.startsWith('application/x-www-form-urlencoded')) return Effect.succeed(body.toString())
    if (body.toString().split('&', MAX_FORM_FIELDS + 1).length > MAX_FORM_FIELDS)
      return refuse(
        'invalid_request',
        `The form has more than ${MAX_FORM_FIELDS} fields. Send bulk data as text.`,
      )
    const form = Object.fromEntries(new URLSearchParams(body.toString()))
    // GitHub can also send its JSON as the form field `payload`.
    const isWrapped = form.payload?.startsWith('{') && Object.keys(form).length === 1
    return isWrapped ? parseJson(Buffer.from(form.payload ?? ''), parseKeepingDigits) : Effect.succeed(form)
  })
}

export function factsOf(
  { verify }: WebhookSettings,
  request: WebhookRequest,
  id: string,
): Effect.Effect<WebhookFacts, Refusal> {
  return Effect.map(payloadOf(request), (payload) => {
    const type = Predicate.isObject(payload) && typeof payload.type === 'string' ? payload.type : undefined
    return { id, payload, event: verify === 'github' ? request.header('x-github-event') : type }
  })
}

/**
 * A comparison that cannot be decided counts as no match. GitHub's `ping` only tests the address, and never matches.
 */
export function matchesFilter({ verify, filter }: WebhookSettings, facts: WebhookFacts): boolean {
  if (verify === 'github' && facts.event === 'ping') return false
  return Object.entries(filter).every(
    ([path, comparison]) => compare(valueAt(facts, path), comparison) === true,
  )
}
