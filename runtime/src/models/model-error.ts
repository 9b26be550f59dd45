/** The error of a failed model call, and the sentence that the sender gets for each code. */
import type { TurnError, TurnErrorCode } from '@turnkeep/contracts'
import { Data } from 'effect'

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
  /** For the operator. It contains none of the provider's own text, which may echo a key or a prompt. */
  diagnosis: string
  retryable: boolean
  retryAfterMs?: number | undefined
}> {
  forSender(): TurnError {
    return { code: this.code, detail: senderMessages[this.code] }
  }
}
