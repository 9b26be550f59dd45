/** What a service can verify about a call, by the Standard Webhooks scheme. */
import { escapeUnits, SetupError, type ToolContext } from '@turnkeep/contracts'
import { Webhook } from 'standardwebhooks'

/** A `whsec_` secret is base64, as the standard has it. Any other is taken as its bytes. */
export function createSigner(section: string, secret: string): Webhook {
  try {
    return secret.startsWith('whsec_')
      ? new Webhook(secret)
      : new Webhook(Buffer.from(secret), { format: 'raw' })
  } catch {
    throw new SetupError(`${section}.secret: What follows "whsec_" must be base64.`)
  }
}

export function signedHeaders(signer: Webhook, id: string, now: Date, body: string): Record<string, string> {
  return {
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
    'webhook-signature': signer.sign(id, now, body),
  }
}

const asciiJson = (value: unknown): string => JSON.stringify(value).replace(/[^\x20-\x7e]/g, escapeUnits)

export function callHeaders(
  { signal: _, ...context }: ToolContext,
  body: string,
  signer: Webhook | undefined,
): Record<string, string> {
  const { actionId, callbackUrl } = context
  const now = new Date()
  const facts = asciiJson(context)
  return {
    'content-type': 'application/json',
    'idempotency-key': actionId,
    'turnkeep-context': facts,
    ...(callbackUrl && { 'turnkeep-callback-url': callbackUrl }),
    ...(signer && {
      ...signedHeaders(signer, actionId, now, body),
      // Under another id, so that a body which the model wrote can never pass for a context.
      'turnkeep-context-signature': signer.sign(`context_${actionId}`, now, facts),
    }),
  }
}
