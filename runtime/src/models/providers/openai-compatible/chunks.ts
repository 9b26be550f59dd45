/** Reads Chat Completions chunks as servers really send them, which is not always as OpenAI's types say. */
import type { FinishReason, ModelEvent, ToolCall, Usage } from '@turnkeep/contracts'
import { Predicate } from 'effect'
import { z } from 'zod'
import { distinctIds } from '../../call-ids.ts'
import { PartCounter, partsOf } from '../../limits.ts'
import { callsAndReplay, type Piece } from '../../replay.ts'
import { type KeptReasoning, ReasoningCollector, ReasoningDelta } from './reasoning.ts'
import { type ThinkingHabit, ThinkTagReader } from './think-tags.ts'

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
  /** Gemini's signature of the call. */
  extra_content: z.unknown().optional(),
})
type Fragment = z.infer<typeof Fragment>

const count = z.int().nullish()

const TokenCounts = z
  .object({
    prompt_tokens: z.int(),
    completion_tokens: z.int(),
    total_tokens: count,
    prompt_tokens_details: z.object({ cached_tokens: count, cache_write_tokens: count }).nullish(),
    // DeepSeek's and Kimi's names.
    prompt_cache_hit_tokens: count,
    cached_tokens: count,
  })
  .transform(({ prompt_tokens, completion_tokens, prompt_tokens_details: cache, ...counts }): Usage => {
    const cacheReadTokens = cache?.cached_tokens || counts.prompt_cache_hit_tokens || counts.cached_tokens
    return {
      inputTokens: prompt_tokens,
      // xAI and Gemini bill reasoning as output, but count it only in the total.
      outputTokens: counts.total_tokens
        ? Math.max(completion_tokens, counts.total_tokens - prompt_tokens)
        : completion_tokens,
      ...(cacheReadTokens && { cacheReadTokens }),
      ...(cache?.cache_write_tokens && { cacheWriteTokens: cache.cache_write_tokens }),
    }
  })
  .nullish()
  .catch(null)

const TextPart = z.object({ type: text, text })

/** Mistral's reasoning models send the content as a list of these. */
const ContentPart = TextPart.extend({ thinking: z.union([text, partsOf(TextPart)]) })

const Delta = ReasoningDelta.extend({
  content: z.union([text, partsOf(ContentPart)]),
  refusal: text,
  tool_calls: partsOf(Fragment).nullish(),
})

// Kimi gives the usage in the choice, and Groq under a name of its own.
const Choice = z.object({ delta: Delta.nullish(), finish_reason: text, usage: TokenCounts })

const Chunk = z.object({
  choices: z.tuple([Choice.optional()], z.unknown()).nullish(),
  usage: TokenCounts,
  x_groq: z.object({ usage: TokenCounts }).nullish(),
})

function textOf(content: string | z.infer<typeof TextPart>[] | null | undefined): string {
  if (!Array.isArray(content)) return content ?? ''
  return content.map((part) => ((part.type ?? 'text') === 'text' ? (part.text ?? '') : '')).join('')
}

function thinkingOf(content: z.infer<typeof Delta>['content']): string {
  return Array.isArray(content) ? content.map(({ thinking }) => textOf(thinking)).join('') : ''
}

type PartialCall = ToolCall & Pick<Fragment, 'index' | 'extra_content'>

/**
 * Ollama has sent no index, and index 0 for every call; a proxy has sent a new id with every fragment.
 * So a call starts at a new index, or at a new id that comes with a name.
 */
function addFragment(calls: PartialCall[], fragment: Fragment, counter: PartCounter): void {
  const { index, id, function: part, extra_content } = fragment
  let call = calls.findLast((each) => index === undefined || index === null || each.index === index)
  const startsNewCall = part?.name && call?.name && (id ? id !== call.id : typeof index !== 'number')
  if (!call || startsNewCall) {
    counter.addPart({ id })
    call = { index, id: id ?? '', name: '', arguments: '' }
    calls.push(call)
  }
  call.name ||= part?.name ?? ''
  call.arguments += part?.arguments ?? ''
  if (!extra_content) return
  counter.addChars(JSON.stringify(extra_content).length)
  call.extra_content = extra_content
}

/** How OpenRouter, vLLM, DeepSeek and Z.ai end a generation that broke. */
const BROKEN_FINISHES = ['error', 'abort', 'insufficient_system_resource', 'network_error']

/** Whether tools were called is not read from here. */
function finishOf(reason: string): FinishReason | undefined {
  if (reason === 'length' || reason === 'model_length') return 'length'
  if (reason === 'content_filter' || reason === 'sensitive') return 'refused'
  return BROKEN_FINISHES.includes(reason) ? undefined : 'stop'
}

function toPieces(reasoning: KeptReasoning | undefined, replyText: string, calls: PartialCall[]): Piece[] {
  const idFor = distinctIds()
  const toPiece = ({ index: _, extra_content, ...call }: PartialCall): Piece => ({
    type: 'call',
    call: { ...call, id: idFor(call.id) },
    providerFields: extra_content ? { extra_content } : undefined,
  })
  return [
    ...(reasoning ? [{ type: 'reasoning' as const, providerFields: reasoning }] : []),
    { type: 'text', text: replyText },
    ...calls.map(toPiece),
  ]
}

export interface ReadingContext {
  habit: ThinkingHabit
  /** Whether the prompt holds a tool call. */
  followsCall: boolean
}

export async function* readChunks(
  chunks: AsyncIterable<unknown>,
  { habit, followsCall }: ReadingContext = { habit: { omitsOpeningTag: false }, followsCall: false },
): AsyncGenerator<ModelEvent> {
  const calls: PartialCall[] = []
  const counter = new PartCounter()
  const [reasoning, tags] = [new ReasoningCollector(counter), new ThinkTagReader(habit)]
  let replyText = ''
  let finish: FinishReason | undefined
  for await (const raw of chunks) {
    const chunk = Chunk.parse(raw)
    const { delta, finish_reason, usage: usageInChoice } = chunk.choices?.[0] ?? {}
    const reasoned = delta ? reasoning.add(delta, thinkingOf(delta.content)) : undefined
    if (reasoned !== undefined) {
      tags.sawReasoningElsewhere()
      yield { type: 'progress', length: reasoned }
    }
    const written = textOf(delta?.content) || delta?.refusal || ''
    const shown = tags.read(written)
    if (shown.length < written.length) yield { type: 'progress', length: written.length - shown.length }
    if (shown) {
      replyText += shown
      yield { type: 'text', text: shown }
    }
    for (const fragment of delta?.tool_calls ?? []) {
      addFragment(calls, fragment, counter)
      const { name, arguments: input } = fragment.function ?? {}
      yield { type: 'progress', length: (name?.length ?? 0) + (input?.length ?? 0) }
    }
    const usage = chunk.usage ?? usageInChoice ?? chunk.x_groq?.usage
    if (usage) yield { type: 'usage', usage }
    if (finish_reason) finish = finishOf(finish_reason)
  }
  const held = tags.end({ isCutOff: finish !== 'stop' })
  if (held) yield { type: 'text', text: held }
  const kept = reasoning.kept({ callIds: calls.map(({ id }) => id), followsCall, tagged: tags.reasoning })
  yield* callsAndReplay(toPieces(kept, replyText + held, calls))
  if (finish) yield { type: 'finish', reason: finish }
}
