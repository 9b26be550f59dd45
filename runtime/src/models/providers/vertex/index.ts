/** Gemini and Claude on Vertex AI. Each has its own API there, and its SDK is loaded at its first call. */
import { baseModelOf, type Provider, type ProviderConfigOf, vendorsNameOf } from '@turnkeep/contracts'
import { z } from 'zod'
import type { ProviderAdapter } from '../adapter.ts'
import { probeWithEmptyRequests } from '../cloud/probe.ts'
import { embedOneByOne } from '../vectors.ts'
import { postToModel } from './endpoint.ts'

const Predictions = z.object({
  predictions: z.tuple([z.object({ embeddings: z.object({ values: z.unknown() }) })]),
})

function isClaude(config: ProviderConfigOf<'vertex'>, model: string): boolean {
  return vendorsNameOf(baseModelOf(config, model)).startsWith('claude-')
}

function vertex(config: ProviderConfigOf<'vertex'>): Provider {
  let claude: Provider | undefined
  let gemini: Provider | undefined
  return {
    async *stream(request, signal) {
      if (isClaude(config, request.model)) {
        claude ??= (await import('./claude.ts')).claudeOnVertex(config)
        yield* claude.stream(request, signal)
      } else {
        gemini ??= (await import('./gemini.ts')).geminiOnVertex(config)
        yield* gemini.stream(request, signal)
      }
    },
  }
}

export const adapter: ProviderAdapter<'vertex'> = {
  open: async (_name, config) => vertex(config),
  probe: (name, config, models) =>
    probeWithEmptyRequests(name, models, (model, signal) => {
      const geminiMethod = model.includes('embedding') ? 'predict' : 'generateContent'
      const [publisher, method] = isClaude(config, model)
        ? ['anthropic', 'rawPredict']
        : ['google', geminiMethod]
      return postToModel(config, { publisher, model, method }, {}, signal)
    }),
  openEmbedder: async (config, model, outputDimensionality) =>
    embedOneByOne(
      (content, signal) => {
        const body = { instances: [{ content }], parameters: { outputDimensionality } }
        return postToModel(config, { publisher: 'google', model, method: 'predict' }, body, signal)
      },
      (answer) => Predictions.safeParse(answer).data?.predictions[0].embeddings.values,
    ),
}
