import { EmbeddingsConfig, ProviderConfig } from '@turnkeep/contracts'
import { Effect } from 'effect'
import { expect, test } from 'vitest'
import { loadEmbedder } from './embedder.ts'

test('a provider without embeddings is refused, with the types that have them', async () => {
  const providers = { script: ProviderConfig.parse({ type: 'demo' }) }
  const loading = loadEmbedder(providers, EmbeddingsConfig.parse({ model: 'script/any' }))
  expect((await Effect.runPromise(Effect.flip(loading))).message).toBe(
    'embeddings.model: "script" has the type demo. Name a provider of the type azure, bedrock, openai, openai-compatible or vertex.',
  )
})
