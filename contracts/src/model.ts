import { z } from 'zod'

/** `arguments` is the text that the model wrote, which need not be valid JSON. */
export const ToolCall = z.object({ id: z.string(), name: z.string(), arguments: z.string() })
export type ToolCall = z.infer<typeof ToolCall>

export const Usage = z.object({ inputTokens: z.int(), outputTokens: z.int() })
export type Usage = z.infer<typeof Usage>

export const FinishReason = z.enum(['stop', 'length', 'refused'])
export type FinishReason = z.infer<typeof FinishReason>

/** One whole answer of a model, the same for every provider. */
export const ModelResponse = z.object({
  model: z.string(),
  text: z.string(),
  toolCalls: z.array(ToolCall),
  finish: FinishReason,
  usage: Usage.optional(),
})
export type ModelResponse = z.infer<typeof ModelResponse>
