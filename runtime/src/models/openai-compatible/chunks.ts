/** Reads Chat Completions chunks as servers really send them, which is not always as OpenAI's types say. */
import { randomUUID } from 'node:crypto'
import type { FinishReason, ToolCall } from '@turnkeep/contracts'
import { z } from 'zod'
import type { ModelEvent } from '../model.ts'

const text = z.string().nullish()

const Fragment = z.object({
  index: z.number().nullish(),
  id: text,
  // Some servers send the arguments whole, as an object.
  function: z
    .object({ name: text, arguments: z.union([text, z.looseObject({}).transform((o) => JSON.stringify(o))]) })
    .nullish(),
})
type Fragment = z.infer<typeof Fragment>

const Chunk = z.object({
  choices: z
    .array(
      z.object({
        delta: z
          .object({
            content: text,
            refusal: text,
            // vLLM has used both names.
            reasoning: text,
            reasoning_content: text,
            tool_calls: z.array(Fragment).nullish(),
          })
          .nullish(),
        finish_reason: text,
      }),
    )
    .nullish(),
  usage: z.object({ prompt_tokens: z.int(), completion_tokens: z.int() }).nullish().catch(null),
})

type OpenCall = ToolCall & { index: Fragment['index'] }

/**
 * Ollama has sent no index, and index 0 for every call; a proxy has sent a new id with every fragment.
 * So a call starts at a new index, or at a new id that comes with a name.
 */
function join(calls: OpenCall[], { index, id, function: part }: Fragment): void {
  const open = calls.findLast((call) => index === undefined || index === null || call.index === index)
  const namesAnother = part?.name && open?.name && (id ? id !== open.id : typeof index !== 'number')
  if (!open || namesAnother) {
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

export async function* readChunks(chunks: AsyncIterable<unknown>): AsyncGenerator<ModelEvent> {
  const calls: OpenCall[] = []
  let finish: FinishReason | undefined
  for await (const raw of chunks) {
    const { choices, usage } = Chunk.parse(raw)
    const { delta, finish_reason } = choices?.[0] ?? {}
    const shown = delta?.content || delta?.refusal
    if (shown) yield { type: 'text', text: shown }
    const reasoning = delta?.reasoning || delta?.reasoning_content
    if (reasoning) yield { type: 'progress', length: reasoning.length }
    for (const fragment of delta?.tool_calls ?? []) {
      join(calls, fragment)
      yield { type: 'progress', length: JSON.stringify(fragment.function ?? {}).length }
    }
    if (usage)
      yield {
        type: 'usage',
        usage: { inputTokens: usage.prompt_tokens, outputTokens: usage.completion_tokens },
      }
    if (finish_reason) finish = finishOf(finish_reason)
  }
  const ids = new Set([''])
  for (const { index: _, ...call } of calls) {
    const id = ids.has(call.id) ? `call_${randomUUID().slice(0, 8)}` : call.id
    ids.add(id)
    yield { type: 'toolCall', call: { ...call, id } }
  }
  if (finish) yield { type: 'finish', reason: finish }
}
