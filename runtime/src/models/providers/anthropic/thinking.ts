import type Anthropic from '@anthropic-ai/sdk'
import type { ModelRequest } from '@turnkeep/contracts'
import type { Message } from './body.ts'

/** Up to version 4.5, thinking takes a budget and no effort. */
const TAKES_BUDGET = /claude-(3|[a-z]+-4([-.][0-5])?(-\d{8}|$))/
const THINKS_UNASKED = /claude-[a-z]+-([5-9]|\d\d)\b/
const BUDGETS = { low: 2000, medium: 6000, high: 12_000 }
const SMALLEST_BUDGET = 1024

/** With a budget, a turn that is in its tool loop must have begun with thinking. */
function beganWithoutThinking(messages: Message[]): boolean {
  const start = messages.findLastIndex(
    ({ role, content }) => role === 'user' && content[0]?.type !== 'tool_result',
  )
  const opening = messages[start + 1]?.content[0]
  return opening !== undefined && opening.type !== 'thinking' && opening.type !== 'redacted_thinking'
}

export function thinkingFor(
  { model, reasoning }: ModelRequest,
  messages: Message[],
  maxTokens: number,
): Pick<Anthropic.MessageCreateParams, 'thinking' | 'output_config'> {
  if (TAKES_BUDGET.test(model)) {
    // A quarter of the output is kept for the answer.
    const budget_tokens = reasoning ? Math.min(BUDGETS[reasoning], Math.floor(maxTokens * 0.75)) : 0
    const possible = budget_tokens >= SMALLEST_BUDGET && !beganWithoutThinking(messages)
    return possible ? { thinking: { type: 'enabled', budget_tokens } } : {}
  }
  if (!reasoning && !THINKS_UNASKED.test(model)) return {}
  return {
    // Unless it is summarised, nothing is streamed while the model thinks.
    thinking: { type: 'adaptive', display: 'summarized' },
    ...(reasoning && { output_config: { effort: reasoning } }),
  }
}
