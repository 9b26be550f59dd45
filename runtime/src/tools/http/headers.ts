/** The headers by which a service can verify a call, signed as the Standard Webhooks specification describes. */
import { escapeUnits, SetupError, type ToolContext } from '@turnkeep/contracts'
import { Webhook } from 'standardwebhooks'

/** A secret that starts with `whsec_` is base64, as the specification says. Any other is used as raw bytes. */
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
  { signal: _, credential: _credential, ...context }: ToolContext,
  { method, url, body }: { method: string; url: URL; body: string },
  signer: Webhook | undefined,
): Record<string, string> {
  const { actionId, callbackUrl } = context
  const now = new Date()
  const facts = asciiJson(context)
  return {
    'idempotency-key': actionId,
    'turnkeep-context': facts,
    ...(callbackUrl && { 'turnkeep-callback-url': callbackUrl }),
    ...(signer && {
      ...signedHeaders(signer, actionId, now, body),
      // Signed under a different id, so that a body that the model wrote can never be passed off as a context.
      'turnkeep-context-signature': signer.sign(`context_${actionId}`, now, facts),
      // Arguments in the path and the query are not in the body, so they have a signature of their own.
      'turnkeep-request-signature': signer.sign(
        `request_${actionId}`,
        now,
        `${method} ${url.pathname}${url.search}`,
      ),
    }),
  }
}
