/** Reads the Messages API's stream into model events. */
import type { FinishReason, ModelEvent, Usage } from '@turnkeep/contracts'
import { z } from 'zod'
import { distinctIds } from '../../call-ids.ts'
import { PartCounter } from '../../limits.ts'
import { callsAndReplay, type Piece } from '../../replay.ts'

const text = z
  .string()
  .nullish()
  .transform((value) => value ?? '')
const count = z.int().nullish()

const TokenCounts = z.object({
  input_tokens: count,
  output_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
})
type TokenCounts = z.infer<typeof TokenCounts>
const COUNT_KEYS = TokenCounts.keyof().options

/** The fields of a content block that arrive in pieces. */
const StreamedFields = z.object({ text, thinking: text, signature: text, partial_json: text })
const STREAMED_FIELDS = StreamedFields.keyof().options

const Block = StreamedFields.extend({
  type: z.string(),
  data: text,
  id: text,
  name: text,
  input: z
    .unknown()
    .optional()
    .transform((input) => JSON.stringify(input ?? {})),
})
type Block = z.infer<typeof Block>

const Event = z.object({
  type: z.string(),
  index: z.int().default(0),
  content_block: Block.optional(),
  delta: StreamedFields.extend({ stop_reason: text }).optional(),
  message: z.object({ usage: TokenCounts.nullish() }).optional(),
  usage: TokenCounts.nullish(),
})

function toPieces(blocks: Block[]): Piece[] {
  const idFor = distinctIds()
  return blocks.flatMap(({ type, text, thinking, signature, data, ...call }): Piece[] => {
    if (type === 'text') return [{ type, text }]
    // Thinking that was cut off has no signature, and cannot be sent again.
    if (type === 'thinking' && signature)
      return [{ type: 'reasoning', providerFields: { thinking, signature } }]
    if (type === 'redacted_thinking') return [{ type: 'reasoning', providerFields: { data } }]
    if (type !== 'tool_use') return []
    const input = call.partial_json || call.input
    return [{ type: 'call', call: { id: idFor(call.id), name: call.name, arguments: input } }]
  })
}

/** Counts are running totals, and `input_tokens` leaves out what the cache read or wrote. */
function toUsage(counts: TokenCounts): Usage {
  const [read, written] = [counts.cache_read_input_tokens ?? 0, counts.cache_creation_input_tokens ?? 0]
  return {
    inputTokens: (counts.input_tokens ?? 0) + read + written,
    outputTokens: counts.output_tokens ?? 0,
    ...(read > 0 && { cacheReadTokens: read }),
    ...(written > 0 && { cacheWriteTokens: written }),
  }
}

function finishOf(reason: string): FinishReason {
  if (reason === 'max_tokens' || reason === 'model_context_window_exceeded') return 'length'
  return reason === 'refusal' ? 'refused' : 'stop'
}

export async function* readEvents(events: AsyncIterable<unknown>): AsyncGenerator<ModelEvent> {
  const blocks = new Map<number, Block>()
  const counts: TokenCounts = {}
  const kept = new PartCounter()
  let finish: FinishReason | undefined
  for await (const raw of events) {
    const { type, index, content_block, delta, message, usage = message?.usage } = Event.parse(raw)
    if (usage) {
      for (const key of COUNT_KEYS) counts[key] = usage[key] || counts[key]
      yield { type: 'usage', usage: toUsage(counts) }
    }
    if (delta?.stop_reason) finish = finishOf(delta.stop_reason)
    if (content_block) {
      kept.addPart(content_block)
      blocks.set(index, content_block)
    }
    const block = blocks.get(index)
    if (block && delta && type === 'content_block_delta') {
      for (const field of STREAMED_FIELDS) {
        kept.addChars(delta[field].length)
        block[field] += delta[field]
      }
    }
    const { text = '', thinking = '', partial_json = '' } = delta ?? content_block ?? {}
    yield text ? { type: 'text', text } : { type: 'progress', length: thinking.length + partial_json.length }
  }
  if (!finish) return
  yield* callsAndReplay(toPieces([...blocks.values()]))
  yield { type: 'finish', reason: finish }
}
