import type { Usage } from '@turnkeep/contracts'
import { Context } from 'effect'

export interface ModelCallSeen {
  /** `provider/model`. */
  model: string
  purpose: string
  /** As `performance.now()` gave it. */
  startedAt: number
  /** `ok`, or the code of its error. */
  outcome: string
  /** Whether its error says that the model is not to be had. */
  isOutage: boolean
  usage: Usage
}

export interface ToolCallSeen {
  tool: string
  actionId: string
  startedAt: number
  outcome: 'ok' | 'error' | 'pending' | 'refused' | 'broke'
}

/** Hears of each try of a call as it ends, for metrics and traces. It is told nobody's text. */
export interface CallObserver {
  modelCall(call: ModelCallSeen): void
  toolCall(call: ToolCallSeen): void
}

export const Observer: Context.Reference<CallObserver> = Context.Reference<CallObserver>(
  'turnkeep/Observer',
  {
    defaultValue: () => ({ modelCall() {}, toolCall() {} }),
  },
)
