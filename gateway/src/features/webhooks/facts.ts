/** What a verified request says, and whether a webhook wants it. */
import type { WebhookFacts, WebhookSettings } from '@turnkeep/contracts'
import { compare, valueAt } from '@turnkeep/runtime'
import { Effect, Predicate } from 'effect'
import type { Refusal } from '../../access/refusal.ts'
import { parseJson } from '../../core/api/input.ts'
import type { Incoming } from './verify.ts'

/** JSON is read as JSON whatever it is labelled, since `curl -d` calls it a form. */
function payloadOf({ header, body }: Incoming): Effect.Effect<unknown, Refusal> {
  const type = header('content-type')?.toLowerCase() ?? ''
  if (body.length === 0) return Effect.succeed(null)
  if (/^application\/([\w.-]+\+)?json\b/.test(type)) return parseJson(body)
  return Effect.catch(parseJson(body), (refusal) => {
    if (refusal.code !== 'invalid_json') return refusal
    if (!type.startsWith('application/x-www-form-urlencoded')) return Effect.succeed(body.toString())
    const form = Object.fromEntries(new URLSearchParams(body.toString()))
    // GitHub's other content type.
    const isWrapped = form.payload?.startsWith('{') && Object.keys(form).length === 1
    return isWrapped ? parseJson(Buffer.from(form.payload ?? '')) : Effect.succeed(form)
  })
}

export function factsOf(
  { verify }: WebhookSettings,
  request: Incoming,
  id: string,
): Effect.Effect<WebhookFacts, Refusal> {
  return Effect.map(payloadOf(request), (payload) => {
    const type = Predicate.isObject(payload) && typeof payload.type === 'string' ? payload.type : undefined
    return { id, payload, event: verify === 'github' ? request.header('x-github-event') : type }
  })
}

/** A comparison that is unclear does not hold. GitHub's `ping` only tests the address. */
export function isWanted({ verify, filter }: WebhookSettings, facts: WebhookFacts): boolean {
  if (verify === 'github' && facts.event === 'ping') return false
  return Object.entries(filter).every(
    ([path, comparison]) => compare(valueAt(facts, path), comparison) === true,
  )
}
