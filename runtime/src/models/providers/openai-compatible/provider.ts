/**
 * When a server refuses a request for one of the quirks in `quirks.ts`, the request is changed and sent again within
 * the same call. Each quirk is tried at most once. What the server then accepts is kept for the life of the process.
 */
import type { ModelRequest, ProviderConfigOf } from '@turnkeep/contracts'
import { providerOf } from '../../exchange.ts'
import { ModelError, type ModelErrorCode } from '../../model-error.ts'
import type { OpenProvider } from '../adapter.ts'
import { fromOpenAiError, openAiClient, postForStream } from '../openai/client.ts'
import { type Body, toBody } from './body.ts'
import { readChunks } from './chunks.ts'
import {
  isForOneRequest,
  knownQuirks,
  mayOmitOpeningTag,
  type Quirk,
  type Quirks,
  quirksAskedFor,
} from './quirks.ts'
import { ServedWindows } from './served-windows.ts'
import type { ThinkingHabit } from './think-tags.ts'

/** llama.cpp refuses with a 500, and a refusal of `max_tokens` may read like an overflow. */
const MAY_BE_QUIRK: readonly ModelErrorCode[] = ['model_rejected', 'model_unavailable', 'context_overflow']

interface ModelKnowledge extends ThinkingHabit {
  /** By the request's `reasoning`, since a model may refuse one effort and take another. */
  quirks: Map<ModelRequest['reasoning'], Set<Quirk>>
}

/** The first quirk that the refusal asks for and that changes the request. */
function quirkToTry(error: unknown, request: ModelRequest, quirks: Quirks): Quirk | undefined {
  if (!(error instanceof ModelError) || !MAY_BE_QUIRK.includes(error.code)) return undefined
  // Nothing needs masking, since the words are only matched.
  const refusal = error.quote?.([], []) ?? ''
  const untried = quirksAskedFor(refusal).filter((quirk) => !quirks.has(quirk))
  const sent = untried.length > 0 && JSON.stringify(toBody(request, quirks))
  return untried.find((quirk) => JSON.stringify(toBody(request, new Set([...quirks, quirk]))) !== sent)
}

export function openAiCompatible(config: ProviderConfigOf<'openai-compatible'>): OpenProvider {
  const client = openAiClient(config.baseUrl, config)
  const windows = new ServedWindows(config)
  const models = new Map<string, ModelKnowledge>()
  const adaptations: string[] = []

  function keepAccepted({ model }: ModelRequest, accepted: Quirks, kept: Set<Quirk>): void {
    for (const quirk of accepted) {
      if (isForOneRequest(quirk) || kept.has(quirk)) continue
      kept.add(quirk)
      adaptations.push(
        `${model}: Its server refused a request, so this node now sends them with the change "${quirk}".`,
      )
    }
  }

  function knowledgeOf(model: string): ModelKnowledge {
    const known = models.get(model) ?? { quirks: new Map(), omitsOpeningTag: mayOmitOpeningTag(model) }
    models.set(model, known)
    return known
  }

  return {
    servedWindow: (model) => windows.of(model),
    takeAdaptations: () => adaptations.splice(0),
    async *stream(request, signal) {
      const model = knowledgeOf(request.model)
      const followsCall = request.messages.some(({ role }) => role === 'tool')
      const kept = model.quirks.get(request.reasoning) ?? new Set(knownQuirks(config, request.model))
      model.quirks.set(request.reasoning, kept)
      const quirks = new Set(kept)
      const exchange = providerOf<Body>({
        toBody: () => toBody(request, quirks),
        send: (body, signal) => postForStream(client, '/chat/completions', body, signal),
        read: (chunks, body) => readChunks(windows.watch(chunks, body), { habit: model, followsCall }),
        toModelError: fromOpenAiError,
      })
      for (let isAccepted = false; ; ) {
        try {
          for await (const event of exchange.stream(request, signal)) {
            if (!isAccepted) keepAccepted(request, quirks, kept)
            isAccepted = true
            yield event
          }
          return
        } catch (error) {
          const quirk = isAccepted ? undefined : quirkToTry(error, request, quirks)
          if (!quirk) throw error
          quirks.add(quirk)
        }
      }
    },
  }
}
