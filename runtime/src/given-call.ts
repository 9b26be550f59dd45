/** A turn that is given its one call. No model is asked, and the call takes the way of any other. */
import type { GivenCall } from '@turnkeep/contracts'
import type { HistoryEvent, ModelStep, TurnOutcome } from './host.ts'

export function stepFor({ tool, input }: GivenCall): ModelStep {
  const toolCalls = [{ id: 'call_given', name: tool, arguments: JSON.stringify(input) }]
  return { step: 1, model: 'none', text: '', toolCalls, finish: 'stop' }
}

/** Undefined until the call has a result. */
export function outcomeOfCall(turnEvents: readonly HistoryEvent[]): TurnOutcome | undefined {
  const result = turnEvents.find((event) => event.type === 'tool.result')
  if (!result) return undefined
  const { status, text } = result.data
  if (status === 'succeeded') return { status: 'completed', reply: text }
  const code = status === 'failed' ? 'call_failed' : 'call_stopped'
  return { status: 'failed', error: { code, detail: text }, diagnosis: `The call ended as ${status}.` }
}
