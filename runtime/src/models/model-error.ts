/** The error of a failed model call, and the sentence that the sender gets for each code. */
import type { TurnError, TurnErrorCode } from '@turnkeep/contracts'
import { Data } from 'effect'
import type { QuoteProvider } from './provider-words.ts'

const senderMessages = {
  context_overflow: 'The message is too large for this agent’s model.',
  model_empty: 'The model gave an empty answer.',
  model_overrun: 'The model’s answer went on past the size limit.',
  model_rate_limited: 'The model’s provider is over its rate limit or quota.',
  model_refused: 'The model’s provider declined to answer.',
  model_rejected: 'The model’s provider rejected the request.',
  model_timeout: 'The model stopped responding.',
  model_unauthorized: 'The model’s provider did not accept this server’s key.',
  model_unavailable: 'The model could not be reached or broke off its answer.',
} satisfies Partial<Record<TurnErrorCode, string>>

export type ModelErrorCode = keyof typeof senderMessages

export class ModelError extends Data.TaggedError('ModelError')<{
  code: ModelErrorCode
  /** For the operator. Any text of the provider's in it has been masked. */
  diagnosis: string
  /** `request.ts` adds the provider's words to the diagnosis with this. Until then nothing can print them unmasked. */
  quote?: QuoteProvider | undefined
  status?: number | undefined
  /** Set when the error is known to lie with the account's quota, or with the set-up. No other prompt would fare better. */
  liesWith?: 'quota' | 'setup' | undefined
  /** The model's window in tokens, if an overflow names it. */
  window?: number | undefined
  retryable: boolean
  retryAfterMs?: number | undefined
}> {
  forSender(): TurnError {
    return { code: this.code, detail: senderMessages[this.code] }
  }
}

/** The request was rejected, and nothing says that another prompt would be as well. */
export const isRejection = ({ code, liesWith }: ModelError): boolean => code === 'model_rejected' && !liesWith

/** A content filter, a firewall's 403 and a server's 500 can be set off by a prompt, though most have other causes. */
export const mayBeSetOffByText = ({ code, status }: ModelError): boolean =>
  code === 'model_refused' || status === 403 || status === 500
