/** Reads the Converse API's stream into model events. */
import type { FinishReason, ModelEvent, Usage } from '@turnkeep/contracts'
import { z } from 'zod'
import { distinctIds } from '../../call-ids.ts'
import { PartCounter } from '../../limits.ts'
import { ModelError } from '../../model-error.ts'
import { callsAndReplay, type Piece } from '../../replay.ts'

const text = z.string().default('')
const count = z.int().nullish()
const contentBlockIndex = z.int().default(0)

/** `inputTokens` leaves out what the cache read or wrote. */
const TokenCounts = z
  .object({
    inputTokens: z.int(),
    outputTokens: z.int(),
    cacheReadInputTokens: count,
    cacheWriteInputTokens: count,
  })
  .transform((counts): Usage => {
    const [read, written] = [counts.cacheReadInputTokens ?? 0, counts.cacheWriteInputTokens ?? 0]
    return {
      inputTokens: counts.inputTokens + read + written,
      outputTokens: counts.outputTokens,
      ...(read > 0 && { cacheReadTokens: read }),
      ...(written > 0 && { cacheWriteTokens: written }),
    }
  })

const Call = z.object({ toolUseId: text, name: text })

const Delta = z.object({
  text,
  toolUse: z.object({ input: text }).prefault({}),
  reasoningContent: z.object({ text, signature: text, redactedContent: text }).prefault({}),
})

const Event = z.object({
  contentBlockStart: z
    .object({ contentBlockIndex, start: z.object({ toolUse: Call.optional() }).optional() })
    .optional(),
  contentBlockDelta: z.object({ contentBlockIndex, delta: Delta }).optional(),
  messageStop: z.object({ stopReason: text }).optional(),
  metadata: z.object({ usage: TokenCounts.nullish().catch(null) }).optional(),
})

/** Only a call has an event that starts it. Any other block begins with its first delta. */
interface Block {
  call: z.infer<typeof Call> | undefined
  text: string
  input: string
  reasoning: string
  signature: string
  /** Each in base64 by itself. */
  redacted: string[]
}

function toPieces(blocks: Block[]): Piece[] {
  const idFor = distinctIds()
  return blocks.flatMap(({ call, text, input, reasoning, signature, redacted }): Piece[] => {
    const pieces: Piece[] = []
    // Reasoning with no signature was cut off, or is of a model that refuses to be sent it again.
    if (signature) pieces.push({ type: 'reasoning', providerFields: { text: reasoning, signature } })
    if (redacted.length > 0) {
      const bytes = Buffer.concat(redacted.map((each) => Buffer.from(each, 'base64')))
      pieces.push({ type: 'reasoning', providerFields: { redacted: bytes.toString('base64') } })
    }
    if (text) pieces.push({ type: 'text', text })
    if (call)
      pieces.push({
        type: 'call',
        call: { id: idFor(call.toolUseId), name: call.name, arguments: input || '{}' },
      })
    return pieces
  })
}

function finishOf(reason: string): FinishReason {
  if (reason === 'malformed_tool_use' || reason === 'malformed_model_output') {
    const diagnosis = `The model wrote what Bedrock could not use (${reason}).`
    throw new ModelError({ code: 'model_empty', diagnosis, retryable: true })
  }
  if (reason === 'max_tokens' || reason === 'model_context_window_exceeded') return 'length'
  return ['guardrail_intervened', 'content_filtered', 'refusal'].includes(reason) ? 'refused' : 'stop'
}

export async function* readEvents(events: AsyncIterable<unknown>): AsyncGenerator<ModelEvent> {
  const blocks = new Map<number, Block>()
  const kept = new PartCounter()
  function startBlock(index: number, call?: Block['call']): Block {
    const block = { call, text: '', input: '', reasoning: '', signature: '', redacted: [] }
    kept.addPart(block)
    blocks.set(index, block)
    return block
  }

  let stopReason: string | undefined
  for await (const raw of events) {
    const { contentBlockStart, contentBlockDelta, messageStop, metadata } = Event.parse(raw)
    if (contentBlockStart) startBlock(contentBlockStart.contentBlockIndex, contentBlockStart.start?.toolUse)
    if (messageStop) stopReason = messageStop.stopReason
    // The counts come after the stop.
    if (metadata?.usage) yield { type: 'usage', usage: metadata.usage }
    if (!contentBlockDelta) {
      yield { type: 'progress', length: 0 }
      continue
    }
    const { contentBlockIndex: index, delta } = contentBlockDelta
    const { text: reasoning, signature, redactedContent } = delta.reasoningContent
    const block = blocks.get(index) ?? startBlock(index)
    kept.addChars(signature.length + redactedContent.length)
    block.text += delta.text
    block.input += delta.toolUse.input
    block.reasoning += reasoning
    block.signature += signature
    if (redactedContent) block.redacted.push(redactedContent)
    const length = reasoning.length + delta.toolUse.input.length
    if (delta.text) yield { type: 'text', text: delta.text }
    if (!delta.text || length > 0) yield { type: 'progress', length }
  }
  if (stopReason === undefined) return
  const reason = finishOf(stopReason)
  yield* callsAndReplay(toPieces([...blocks.values()]))
  yield { type: 'finish', reason }
}
