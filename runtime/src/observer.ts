import type { Usage } from '@turnkeep/contracts'
import { Context } from 'effect'

export interface ObservedModelCall {
  /** `provider/model`. */
  model: string
  purpose: string
  /** A value of `performance.now()`. */
  startedAt: number
  /** `ok`, `cut_off` if its turn ended it, or the code of the call's error. */
  outcome: string
  /** Whether the error means that the model is down. */
  isOutage: boolean
  usage: Usage
  source: 'reported' | 'estimated'
}

export interface ObservedToolCall {
  tool: string
  actionId: string
  startedAt: number
  outcome: 'ok' | 'error' | 'pending' | 'refused' | 'broke'
}

/** Called at the end of each try of a model call or tool call, for metrics and traces. It gets no user's text. */
export interface CallObserver {
  modelCall(call: ObservedModelCall): void
  toolCall(call: ObservedToolCall): void
}

export const Observer: Context.Reference<CallObserver> = Context.Reference<CallObserver>(
  'turnkeep/Observer',
  {
    defaultValue: () => ({ modelCall() {}, toolCall() {} }),
  },
)
