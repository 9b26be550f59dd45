/** Reads Chat Completions chunks as servers really send them, which is not always as OpenAI's types say. */
import type { FinishReason, ModelEvent, ToolCall, Usage } from '@turnkeep/contracts'
import { Predicate } from 'effect'
import { z } from 'zod'
import { distinctIds } from '../../call-ids.ts'
import { PartCounter, partsOf } from '../../limits.ts'
import { callsAndReplay, type Piece } from '../../replay.ts'

const text = z.string().nullish()

const Fragment = z.object({
  index: z.number().nullish(),
  id: text,
  // Some servers send the arguments whole, as an object.
  function: z
    .object({
      name: text,
      arguments: z.union([text, z.custom(Predicate.isObject).transform((o) => JSON.stringify(o))]),
    })
    .nullish(),
})
type Fragment = z.infer<typeof Fragment>

const count = z.int().nullish()

const TokenCounts = z
  .object({
    prompt_tokens: z.int(),
    completion_tokens: z.int(),
    prompt_tokens_details: z.object({ cached_tokens: count, cache_write_tokens: count }).nullish(),
  })
  .transform(
    ({ prompt_tokens, completion_tokens, prompt_tokens_details: cache }): Usage => ({
      inputTokens: prompt_tokens,
      outputTokens: completion_tokens,
      ...(cache?.cached_tokens && { cacheReadTokens: cache.cached_tokens }),
      ...(cache?.cache_write_tokens && { cacheWriteTokens: cache.cache_write_tokens }),
    }),
  )

const Choice = z.object({
  delta: z
    .object({
      content: text,
      refusal: text,
      // vLLM has used both names.
      reasoning: text,
      reasoning_content: text,
      tool_calls: partsOf(Fragment).nullish(),
    })
    .nullish(),
  finish_reason: text,
})

const Chunk = z.object({
  choices: z.tuple([Choice.optional()], z.unknown()).nullish(),
  usage: TokenCounts.nullish().catch(null),
})

type PartialCall = ToolCall & { index: Fragment['index'] }

/**
 * Ollama has sent no index, and index 0 for every call; a proxy has sent a new id with every fragment.
 * So a call starts at a new index, or at a new id that comes with a name.
 */
function addFragment(calls: PartialCall[], { index, id, function: part }: Fragment, kept: PartCounter): void {
  const open = calls.findLast((call) => index === undefined || index === null || call.index === index)
  const startsNewCall = part?.name && open?.name && (id ? id !== open.id : typeof index !== 'number')
  if (!open || startsNewCall) {
    kept.addPart({ id })
    calls.push({ index, id: id ?? '', name: part?.name ?? '', arguments: part?.arguments ?? '' })
    return
  }
  open.name ||= part?.name ?? ''
  open.arguments += part?.arguments ?? ''
}

function finishOf(reason: string): FinishReason | undefined {
  if (reason === 'length') return 'length'
  if (reason === 'content_filter') return 'refused'
  // OpenRouter and vLLM end a broken generation with these. Whether tools were called is not read from here.
  return reason === 'error' || reason === 'abort' ? undefined : 'stop'
}

/** Some servers want the reasoning that led to a call sent back, in the field that it came in. */
function toPieces(reasoning: Record<string, string>, replyText: string, calls: PartialCall[]): Piece[] {
  const idFor = distinctIds()
  const needsReplay = calls.length > 0 && Object.keys(reasoning).length > 0
  return [
    ...(needsReplay ? [{ type: 'reasoning' as const, providerFields: reasoning }] : []),
    { type: 'text', text: replyText },
    ...calls.map(({ index: _, ...call }): Piece => ({ type: 'call', call: { ...call, id: idFor(call.id) } })),
  ]
}

export async function* readChunks(chunks: AsyncIterable<unknown>): AsyncGenerator<ModelEvent> {
  const calls: PartialCall[] = []
  const kept = new PartCounter()
  const reasoningByField: Record<string, string> = {}
  let replyText = ''
  let finish: FinishReason | undefined
  for await (const raw of chunks) {
    const { choices, usage } = Chunk.parse(raw)
    const { delta, finish_reason } = choices?.[0] ?? {}
    const shown = delta?.content || delta?.refusal
    if (shown) {
      replyText += shown
      yield { type: 'text', text: shown }
    }
    const field = delta?.reasoning_content ? 'reasoning_content' : 'reasoning'
    const reasoning = delta?.[field]
    if (reasoning) {
      reasoningByField[field] = (reasoningByField[field] ?? '') + reasoning
      yield { type: 'progress', length: reasoning.length }
    }
    for (const fragment of delta?.tool_calls ?? []) {
      addFragment(calls, fragment, kept)
      const { name, arguments: written } = fragment.function ?? {}
      yield { type: 'progress', length: (name?.length ?? 0) + (written?.length ?? 0) }
    }
    if (usage) yield { type: 'usage', usage }
    if (finish_reason) finish = finishOf(finish_reason)
  }
  yield* callsAndReplay(toPieces(reasoningByField, replyText, calls))
  if (finish) yield { type: 'finish', reason: finish }
}
