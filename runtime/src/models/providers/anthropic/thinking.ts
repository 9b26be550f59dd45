/** Maps an agent's `reasoning` setting to the `thinking` parameters, which differ between versions of Claude. */
import type Anthropic from '@anthropic-ai/sdk'
import type { ModelRequest } from '@turnkeep/contracts'
import type { Message } from './body.ts'

/** Up to version 4.5, thinking takes a budget and no effort. */
const TAKES_BUDGET = /claude-(3|[a-z]+-4([-.][0-5])?(-\d{8}|$))/
const THINKS_BY_DEFAULT = /claude-[a-z]+-([5-9]|\d\d)\b/
const BUDGETS = { low: 2000, medium: 6000, high: 12_000 }
const MIN_BUDGET_TOKENS = 1024

/** The API takes a thinking budget in the middle of a tool loop only if the loop's first response had thinking. */
function beganWithoutThinking(messages: Message[]): boolean {
  const start = messages.findLastIndex(
    ({ role, content }) => role === 'user' && content[0]?.type !== 'tool_result',
  )
  const opening = messages[start + 1]?.content[0]
  return opening !== undefined && opening.type !== 'thinking' && opening.type !== 'redacted_thinking'
}

type Thinking = Pick<Anthropic.MessageCreateParams, 'thinking' | 'output_config'>

export function thinkingFor(request: ModelRequest, messages: Message[], maxTokens: number): Thinking {
  return thinkingParameters(request, maxTokens, !beganWithoutThinking(messages))
}

export function thinkingParameters(
  { model, reasoning }: ModelRequest,
  maxTokens: number,
  mayHaveBudget: boolean,
): Thinking {
  if (TAKES_BUDGET.test(model)) {
    // A quarter of the output is kept for the answer.
    const budget_tokens = reasoning ? Math.min(BUDGETS[reasoning], Math.floor(maxTokens * 0.75)) : 0
    const possible = budget_tokens >= MIN_BUDGET_TOKENS && mayHaveBudget
    return possible ? { thinking: { type: 'enabled', budget_tokens } } : {}
  }
  if (!reasoning && !THINKS_BY_DEFAULT.test(model)) return {}
  return {
    // Without summaries, nothing is streamed while the model thinks.
    thinking: { type: 'adaptive', display: 'summarized' },
    ...(reasoning && { output_config: { effort: reasoning } }),
  }
}
