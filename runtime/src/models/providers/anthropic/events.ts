/** Reads the Messages API's stream into model events. */
import type { FinishReason, ModelEvent, Usage } from '@turnkeep/contracts'
import { z } from 'zod'
import { distinctIds } from '../../call-ids.ts'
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

/** The fields of a content block that arrive in pieces. */
const StreamedFields = z.object({ text, thinking: text, signature: text, partial_json: text })
const STREAMED_FIELDS = StreamedFields.keyof().options

const Block = StreamedFields.extend({
  type: z.string(),
  data: text,
  id: text,
  name: text,
  input: z.unknown().optional(),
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
    const input = call.partial_json || JSON.stringify(call.input ?? {})
    return [{ type: 'call', call: { id: idFor(call.id), name: call.name, arguments: input } }]
  })
}

/** Counts are running totals, and `input_tokens` leaves out what the cache read or wrote. */
function toUsage(reports: TokenCounts[]): Usage {
  const latest = (key: keyof TokenCounts): number => reports.findLast((counts) => counts[key])?.[key] ?? 0
  const [read, written] = [latest('cache_read_input_tokens'), latest('cache_creation_input_tokens')]
  return {
    inputTokens: latest('input_tokens') + read + written,
    outputTokens: latest('output_tokens'),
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
  const reports: TokenCounts[] = []
  let finish: FinishReason | undefined
  for await (const raw of events) {
    const { type, index, content_block, delta, message, usage = message?.usage } = Event.parse(raw)
    if (usage) reports.push(usage)
    if (delta?.stop_reason) finish = finishOf(delta.stop_reason)
    if (content_block) blocks.set(index, content_block)
    const block = blocks.get(index)
    if (block && delta && type === 'content_block_delta') {
      for (const field of STREAMED_FIELDS) block[field] += delta[field]
    }
    const { text = '', thinking = '', partial_json = '' } = delta ?? content_block ?? {}
    yield text ? { type: 'text', text } : { type: 'progress', length: thinking.length + partial_json.length }
  }
  if (!finish) return
  yield* callsAndReplay(toPieces([...blocks.values()]))
  if (reports.length > 0) yield { type: 'usage', usage: toUsage(reports) }
  yield { type: 'finish', reason: finish }
}
