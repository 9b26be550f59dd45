import { type GenerateContentParameters, GoogleGenAI } from '@google/genai'
import type { ModelRequest, Provider, ProviderConfigOf } from '@turnkeep/contracts'
import { providerOf } from '../../exchange.ts'
import { fromHttpFailure } from '../../http-errors.ts'
import { fetchForSdk } from '../../transport.ts'
import { toBody } from './body.ts'
import { readChunks } from './chunks.ts'

const KEY_HEADER = 'x-goog-api-key'
export const NO_KEY = 'none'

/**
 * The SDK's `fetch`. The SDK demands a key, so the dummy is removed here, and its errors lose the response's headers.
 */
async function fetchGemini(send: typeof fetch, ...[url, init]: Parameters<typeof fetch>): Promise<Response> {
  const headers = new Headers(init?.headers)
  if (headers.get(KEY_HEADER) === NO_KEY) headers.delete(KEY_HEADER)
  // On a redirect to another host, `fetch` drops `Authorization` but would pass the key's header on.
  const response = await send(url, { ...init, headers, redirect: 'manual' })
  if (response.ok) return response
  throw fromHttpFailure({
    status: response.status,
    headers: response.headers,
    wording: await response.text(),
  })
}

export function google(baseUrl: string, config: ProviderConfigOf<'google'>): Provider {
  const client = new GoogleGenAI({
    // Whatever is left out here the SDK reads from GOOGLE_* variables.
    vertexai: false,
    apiKey: config.apiKey || NO_KEY,
    httpOptions: { baseUrl, headers: config.headers },
  })
  return geminiProvider(client, toBody, fetchForSdk)
}

export function geminiProvider(
  client: GoogleGenAI,
  toOwnBody: (request: ModelRequest) => GenerateContentParameters,
  send: typeof fetch,
): Provider {
  return providerOf({
    toBody: toOwnBody,
    // The SDK has no way to give a response unread. So its `fetch` keeps the real one, and hands it an empty stream.
    send: (body, abortSignal) =>
      new Promise((resolve, reject) => {
        const keepResponse: typeof fetch = async (url, init) => {
          resolve(await fetchGemini(send, url, init))
          return new Response('')
        }
        client.models
          .generateContentStream({
            ...body,
            config: { ...body.config, abortSignal, httpOptions: { fetch: keepResponse } },
          })
          .then((stream) => stream.next())
          .catch(reject)
      }),
    read: readChunks,
  })
}
