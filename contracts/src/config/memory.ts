import { z } from 'zod'
import { Who } from './policy.ts'
import { Count, Duration, listed, numeric } from './values.ts'

const RecallCount = numeric(z.int().min(0).max(50))

export const MemoryConfig = z.strictObject({
  recall: RecallCount.default(8).describe('Memories that are recalled before a turn.'),
  passages: RecallCount.default(4).describe('Passages of knowledge that are recalled before a turn.'),
  maxItems: Count.default(10_000).describe('Memories of one audience, past which the model may add none.'),
  share: listed(Who)
    .default([])
    .describe('Senders in whose turns the model may write and change agent-wide memories.'),
})

export const EmbeddingsConfig = z.strictObject({
  model: z.string().regex(/^[^/]+\/.+$/, 'Write the model as provider/model, such as local/bge-m3'),
  dimensions: Count.optional().describe('For a model that can shorten its vectors.'),
  minSimilarity: numeric(z.number().min(0).max(1))
    .default(0.4)
    .describe('The cosine below which an item is unrelated.'),
  timeout: Duration.prefault('1s').describe('How long a search waits for the model before it goes by words.'),
})
export type EmbeddingsConfig = z.infer<typeof EmbeddingsConfig>
