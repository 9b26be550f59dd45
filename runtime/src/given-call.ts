/**
 * Some turns, such as a workflow's tool step, are given one tool call to make. No model is asked. The call goes through
 * the same checks, policy and approval as a call from a model.
 */
import type { GivenCall } from '@turnkeep/contracts'
import type { HistoryEvent, ModelStep, TurnOutcome } from './host.ts'

export function stepOfGivenCall({ tool, input }: GivenCall): ModelStep {
  const toolCalls = [{ id: 'call_given', name: tool, arguments: JSON.stringify(input) }]
  return { step: 1, model: 'none', text: '', toolCalls, finish: 'stop' }
}

/** Undefined until the call has a result. */
export function outcomeOfGivenCall(turnEvents: readonly HistoryEvent[]): TurnOutcome | undefined {
  const result = turnEvents.find((event) => event.type === 'tool.result')
  if (!result) return undefined
  const { status, text } = result.data
  if (status === 'succeeded') return { status: 'completed', reply: text }
  const code = status === 'failed' ? 'call_failed' : 'call_stopped'
  return { status: 'failed', error: { code, detail: text }, diagnosis: `The call ended as ${status}.` }
}
