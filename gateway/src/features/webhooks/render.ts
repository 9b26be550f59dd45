/** Fills in a webhook's templates. An inserted value is never parsed as a template itself. */
import {
  markUntrusted,
  needsMoreEscapesThan,
  parseWebhookTemplate,
  UNTRUSTED_WARNING,
  type WebhookFacts,
} from '@turnkeep/contracts'
import { valueAt } from '@turnkeep/runtime'
import { refuse } from '../../access/refusal.ts'

/** Each escape takes time, and this many are already larger than a message may be by default. */
const MAX_ESCAPES = 175_000

function markValue(value: unknown): string {
  if (!needsMoreEscapesThan(value, MAX_ESCAPES)) return markUntrusted(value)
  throw refuse(
    'too_large',
    `The payload has more than ${MAX_ESCAPES} characters such as "<" to escape. Send less.`,
  )
}

/** Marks each inserted value as untrusted, and puts a line in front that explains the marks to the model. */
export function renderPrompt(template: string | undefined, facts: WebhookFacts): string {
  const pieces = parseWebhookTemplate(template ?? 'This event has arrived.')
  if (pieces.length === 1) pieces.push('\n', { path: 'payload' })
  const filled = pieces.map((piece) =>
    typeof piece === 'string' ? piece : markValue(valueAt(facts, piece.path)),
  )
  return `${UNTRUSTED_WARNING}\n${filled.join('')}`
}

/**
 * Returns the pieces apart, so that "a" + "bc" and "ab" + "c" are different keys. Undefined if a value is missing.
 */
export function renderKey(template: string, facts: WebhookFacts): string[] | undefined {
  const key: string[] = []
  for (const piece of parseWebhookTemplate(template)) {
    const value = typeof piece === 'string' ? piece : valueAt(facts, piece.path)
    if (value === undefined || value === null) return undefined
    key.push(typeof value === 'string' ? value : JSON.stringify(value))
  }
  return key
}

/**
 * Values are not marked, since a workflow's tool steps pass them on. An input with a missing value gets its default.
 */
export function renderInputs(templates: Record<string, string>, facts: WebhookFacts): Record<string, string> {
  const filled = Object.entries(templates).map(([name, template]) => [
    name,
    renderKey(template, facts)?.join(''),
  ])
  return Object.fromEntries(filled.filter(([, text]) => text !== undefined))
}
