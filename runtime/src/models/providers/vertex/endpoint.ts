/** Where a project's models are on Vertex AI, and a `fetch` that is signed in there. */
import type { ProviderConfigOf } from '@turnkeep/contracts'
import { memoize } from 'effect/Function'
import {
  type Credentials,
  fetchWith,
  openedOnce,
  postJson,
  TOKEN_TIMEOUT_MS,
  usesIdentity,
} from '../cloud/credentials.ts'

export type VertexConfig = ProviderConfigOf<'vertex'>

const MULTI_REGIONS = ['us', 'eu']

/** The address before `/v1`. */
export function originOf({ baseUrl, location }: VertexConfig): string {
  if (baseUrl) return baseUrl.replace(/(\/v1)?\/*$/, '')
  if (MULTI_REGIONS.includes(location)) return `https://aiplatform.${location}.rep.googleapis.com`
  return `https://${location === 'global' ? '' : `${location}-`}aiplatform.googleapis.com`
}

async function credentialsOf(config: VertexConfig): Promise<Credentials> {
  const { apiKey, credentials, project } = config
  if (apiKey) return async () => ({ 'x-goog-api-key': apiKey })
  if (!credentials && !usesIdentity(config)) return async () => ({})
  const { GoogleAuth } = await import('google-auth-library')
  const auth = new GoogleAuth({
    scopes: 'https://www.googleapis.com/auth/cloud-platform',
    // With no project, the library would run gcloud and ask the metadata server for one.
    projectId: project,
    credentials,
    // Node's `fetch` goes through the global dispatcher, and so through any proxy. The library's own is off.
    clientOptions: {
      transporterOptions: { fetchImplementation: fetch, noProxy: [/^/], timeout: TOKEN_TIMEOUT_MS },
    },
  })
  return async () => Object.fromEntries(await auth.getRequestHeaders())
}

/** One for each config, so that calls, probes and embeddings share a token. */
export const fetchFor: (config: VertexConfig) => typeof fetch = memoize((config: VertexConfig) =>
  fetchWith(openedOnce(() => credentialsOf(config))),
)

/** `model` may also be a resource's name, such as that of a tuned model's endpoint. */
export function postToModel(
  config: VertexConfig,
  { publisher, model, method }: Record<'publisher' | 'model' | 'method', string>,
  json: object,
  signal: AbortSignal,
): Promise<Response> {
  const { project, location, headers } = config
  const parent = project && !model.startsWith('projects/') ? `projects/${project}/locations/${location}/` : ''
  const resource = model.includes('/') ? model : `publishers/${publisher}/models/${model}`
  const url = `${originOf(config)}/v1/${parent}${resource}:${method}`
  return postJson(fetchFor(config), url, json, { headers, signal })
}
