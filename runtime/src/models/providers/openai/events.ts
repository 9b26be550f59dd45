/** Reads the Responses API's stream into model events. */
import type { FinishReason, ModelEvent } from '@turnkeep/contracts'
import { z } from 'zod'
import { distinctIds } from '../../call-ids.ts'
import { fromHttpFailure } from '../../http-errors.ts'
import { PartCounter, partsOf } from '../../limits.ts'
import { callsAndReplay, type Piece } from '../../replay.ts'

const text = z.string().nullish()
const count = z.int().nullish()

const Failure = z.object({ code: text, message: text })

const Item = z.object({
  type: z.string(),
  id: text,
  phase: text,
  encrypted_content: text,
  call_id: text,
  name: text,
  arguments: text,
  content: partsOf(z.object({ text, refusal: text })).nullish(),
})
type Item = z.infer<typeof Item>

const Response = z.object({
  error: Failure.nullish(),
  incomplete_details: z.object({ reason: text }).nullish(),
  usage: z
    .object({
      input_tokens: z.int(),
      output_tokens: z.int(),
      input_tokens_details: z.object({ cached_tokens: count, cache_write_tokens: count }).nullish(),
    })
    .nullish()
    .catch(null),
})
type Response = z.infer<typeof Response>

const Event = Failure.extend({
  type: z.string(),
  delta: text.catch(null),
  item: Item.nullish(),
  response: Response.nullish(),
})

function toPieces(items: Item[]): Piece[] {
  const idFor = distinctIds()
  // OpenAI rejects an item's id without the reasoning before it, and reasoning can be sent back only encrypted.
  const replayable = items.every(
    ({ id, type, encrypted_content }) => id && (type !== 'reasoning' || encrypted_content),
  )
  const needsReplay = items.some(({ type, phase }) => type === 'reasoning' || phase)
  return items.flatMap(({ type, id, phase, encrypted_content, ...item }): Piece[] => {
    const providerFields = replayable && needsReplay ? { id, ...(phase && { phase }) } : undefined
    if (type === 'reasoning')
      return providerFields ? [{ type, providerFields: { id, encrypted_content } }] : []
    if (type === 'message') {
      const replyText = item.content?.map((part) => part.text ?? part.refusal).join('') ?? ''
      return [{ type: 'text', text: replyText, providerFields }]
    }
    if (type !== 'function_call') return []
    const call = { id: idFor(item.call_id), name: item.name ?? '', arguments: item.arguments ?? '' }
    return [{ type: 'call', call, providerFields }]
  })
}

function* finalEvents(items: Item[], { usage }: Response, reason: FinishReason): Generator<ModelEvent> {
  yield* callsAndReplay(toPieces(items))
  if (usage) {
    const { cached_tokens, cache_write_tokens } = usage.input_tokens_details ?? {}
    yield {
      type: 'usage',
      usage: {
        inputTokens: usage.input_tokens,
        outputTokens: usage.output_tokens,
        ...(cached_tokens && { cacheReadTokens: cached_tokens }),
        ...(cache_write_tokens && { cacheWriteTokens: cache_write_tokens }),
      },
    }
  }
  yield { type: 'finish', reason }
}

export async function* readEvents(events: AsyncIterable<unknown>): AsyncGenerator<ModelEvent> {
  const items: Item[] = []
  const kept = new PartCounter()
  let last: { response: Response; reason: FinishReason } | undefined
  for await (const raw of events) {
    const { type, delta, item, response, ...failure } = Event.parse(raw)
    if (type === 'error' || type === 'response.failed') {
      const { code, message } = response?.error ?? failure
      throw fromHttpFailure({
        status: undefined,
        headers: undefined,
        wording: `${code} ${message}`,
        body: { code, message },
      })
    }
    const isShown = type === 'response.output_text.delta' || type === 'response.refusal.delta'
    yield isShown && delta ? { type: 'text', text: delta } : { type: 'progress', length: delta?.length ?? 0 }
    // The encrypted reasoning is whole only here, and not when its item is added.
    if (type === 'response.output_item.done' && item) {
      kept.addPart(item)
      items.push(item)
    }
    if (type === 'response.completed' && response) last = { response, reason: 'stop' }
    if (type === 'response.incomplete' && response) {
      last = {
        response,
        reason: response.incomplete_details?.reason === 'content_filter' ? 'refused' : 'length',
      }
    }
  }
  if (last) yield* finalEvents(items, last.response, last.reason)
}
