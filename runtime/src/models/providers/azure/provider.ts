import { baseModelOf, isClosedModel, type Provider, type ProviderConfigOf, quote } from '@turnkeep/contracts'
import { memoize } from 'effect/Function'
import type OpenAI from 'openai'
import type { Embed, Probe } from '../adapter.ts'
import { type Credentials, fetchWith, openedOnce, postJson, usesIdentity } from '../cloud/credentials.ts'
import { probeWithEmptyRequests } from '../cloud/probe.ts'
import { openAiClient } from '../openai/client.ts'
import { embedderOn } from '../openai/embedder.ts'
import { responsesProvider } from '../openai/provider.ts'

type AzureConfig = ProviderConfigOf<'azure'>

/** The address before `/responses`. The portal also shows addresses with a route and an `api-version`. */
function baseUrlOf({ baseUrl }: AzureConfig): string {
  const { origin, pathname } = new URL(baseUrl)
  return `${origin}${pathname.replace(/\/openai(\/(v1|deployments|responses)\b.*)?\/*$|\/*$/, '')}/openai/v1`
}

async function credentialsOf(config: AzureConfig): Promise<Credentials> {
  const { apiKey, clientSecret } = config
  if (apiKey) return async () => ({ 'api-key': apiKey })
  if (!clientSecret && !usesIdentity(config)) return async () => ({})
  return (await import('./entra.ts')).entraCredentials(config)
}

/** One for each config, so that calls, probes and embeddings share a token. */
const fetchFor = memoize((config: AzureConfig) => fetchWith(openedOnce(() => credentialsOf(config))))

function clientOf(config: AzureConfig): OpenAI {
  return openAiClient(baseUrlOf(config), { ...config, apiKey: undefined }, fetchFor(config))
}

export function azure(config: AzureConfig): Provider {
  return responsesProvider(clientOf(config), (deployment) => baseModelOf(config, deployment))
}

export function azureEmbedder(
  config: AzureConfig,
  deployment: string,
  dimensions: number | undefined,
): Embed {
  return embedderOn(clientOf(config), deployment, dimensions)
}

function isDescribed(config: AzureConfig, deployment: string): boolean {
  const model = baseModelOf(config, deployment)
  return Object.hasOwn(config.models, deployment) || isClosedModel(model) || model.includes('embed')
}

export async function probeAzure(
  name: string,
  config: AzureConfig,
  models: readonly string[],
): Promise<Probe> {
  const url = `${baseUrlOf(config)}/responses`
  const probe = await probeWithEmptyRequests(name, models, (model, signal) =>
    postJson(fetchFor(config), url, { model, store: false }, { headers: config.headers, signal }),
  )
  return (model) => {
    const result = probe(model)
    if (result.status !== 'ok' || isDescribed(config, model)) return result
    return {
      status: 'unknown',
      detail: `The deployment ${quote(model)} answers, but its name does not say which model it is.`,
      fix: `Set providers.${name}.models.${model}.baseModel, or it counts as 32,000 tokens with no price.`,
    }
  }
}
