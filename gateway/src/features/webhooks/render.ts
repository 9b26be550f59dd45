/** Fills in a webhook's templates. What is filled in is never read as a template again. */
import { parseWebhookTemplate, type WebhookFacts } from '@turnkeep/contracts'
import { valueAt } from '@turnkeep/runtime'
import { markUntrusted, UNTRUSTED_WARNING } from '../../core/transcript/outside-text.ts'

/** A template's text with each value marked, under a line that says what the marking means. */
export function renderPrompt(template: string | undefined, facts: WebhookFacts): string {
  const pieces = parseWebhookTemplate(template ?? 'This event has arrived.')
  if (pieces.length === 1) pieces.push('\n', { path: 'payload' })
  const filled = pieces.map((piece) =>
    typeof piece === 'string' ? piece : markUntrusted(valueAt(facts, piece.path)),
  )
  return `${UNTRUSTED_WARNING}\n${filled.join('')}`
}

/** The key's pieces, kept apart so that no two keys run together. Undefined if the request lacks a value. */
export function renderKey(template: string, facts: WebhookFacts): string[] | undefined {
  const key: string[] = []
  for (const piece of parseWebhookTemplate(template)) {
    const value = typeof piece === 'string' ? piece : valueAt(facts, piece.path)
    if (value === undefined || value === null) return undefined
    key.push(typeof value === 'string' ? value : JSON.stringify(value))
  }
  return key
}

/** Plain text, since a workflow's tool steps pass it on. An input that lacks a value is left to its default. */
export function renderInputs(templates: Record<string, string>, facts: WebhookFacts): Record<string, string> {
  const filled = Object.entries(templates).map(([name, template]) => [
    name,
    renderKey(template, facts)?.join(''),
  ])
  return Object.fromEntries(filled.filter(([, text]) => text !== undefined))
}
