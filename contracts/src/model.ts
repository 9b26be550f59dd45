import { z } from 'zod'

/** `arguments` is the text that the model wrote, which need not be valid JSON. */
export const ToolCall = z.object({
  id: z.string(),
  name: z.string(),
  arguments: z.string(),
  indirect: z.literal(true).optional().describe('The model made this call through `tool_call`.'),
})
export type ToolCall = z.infer<typeof ToolCall>

export const Usage = z.object({
  inputTokens: z.int().describe('All of the prompt, the cached part too.'),
  outputTokens: z.int().describe('With reasoning.'),
  cacheReadTokens: z.int().optional(),
  cacheWriteTokens: z.int().optional(),
})
export type Usage = z.infer<typeof Usage>

/** How many tokens a model counts for each one that Turnkeep estimates: at least `low`, and at most `high`. */
export const TokenScale = z.object({ low: z.number(), high: z.number() })
export type TokenScale = z.infer<typeof TokenScale>

export const FinishReason = z.enum(['stop', 'length', 'refused'])
export type FinishReason = z.infer<typeof FinishReason>

/** One whole answer of a model, the same for every provider. */
export const ModelResponse = z.object({
  model: z.string(),
  text: z.string(),
  toolCalls: z.array(ToolCall),
  finish: FinishReason,
  usage: Usage.optional(),
  tokenScale: TokenScale.optional().describe('The reported input as a multiple of its estimate.'),
  replay: z.json().optional().describe('What its provider must be sent again, such as signed reasoning.'),
})
export type ModelResponse = z.infer<typeof ModelResponse>
