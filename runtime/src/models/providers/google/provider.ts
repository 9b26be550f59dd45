import { ApiError, GoogleGenAI } from '@google/genai'
import type { Provider, ProviderConfigOf } from '@turnkeep/contracts'
import { providerOf } from '../../exchange.ts'
import { fromHttpFailure } from '../../http-errors.ts'
import { toBody } from './body.ts'
import { readChunks } from './chunks.ts'

const KEY_HEADER = 'x-goog-api-key'
const NO_KEY = 'none'

/** The SDK cannot go without a key, and its errors drop the response's headers. */
const send: typeof fetch = async (url, init) => {
  const headers = new Headers(init?.headers)
  if (headers.get(KEY_HEADER) === NO_KEY) headers.delete(KEY_HEADER)
  // A redirect would take this header, unlike Authorization, along to another host.
  const response = await fetch(url, { ...init, headers, redirect: 'manual' })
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
    httpOptions: {
      baseUrl,
      headers: config.headers,
      fetch: send,
    },
  })
  return providerOf({
    toBody,
    send: (body, abortSignal) =>
      client.models.generateContentStream({ ...body, config: { ...body.config, abortSignal } }),
    read: readChunks,
    refusal(error) {
      if (!(error instanceof ApiError)) return undefined
      return fromHttpFailure({
        status: undefined,
        headers: undefined,
        wording: `${error.status} ${error.message}`,
      })
    },
  })
}
