/** OpenAI's SDK, for its own API and for compatible servers. */
import type { ProviderConfigOf } from '@turnkeep/contracts'
import OpenAI, { APIConnectionError, APIError, type ClientOptions } from 'openai'
import { fromHttpFailure } from '../../http-errors.ts'
import { ModelError } from '../../model-error.ts'
import { fetchForSdk } from '../../transport.ts'

export type OpenAiConfig = ProviderConfigOf<'openai' | 'openai-compatible' | 'azure'>

/** The SDK adds OPENAI_CUSTOM_HEADERS to the default headers, and no option stops it. */
class Client extends OpenAI {
  constructor(options: ClientOptions) {
    super(options)
    this._options.defaultHeaders = options.defaultHeaders
  }
}

export function openAiClient(
  baseURL: string,
  config: OpenAiConfig,
  send: typeof fetch = fetchForSdk,
): OpenAI {
  return new Client({
    baseURL,
    // Whatever is left out here the SDK reads from OPENAI_* variables, which may not be meant for this server.
    apiKey: config.apiKey || 'none',
    adminAPIKey: null,
    organization: null,
    project: null,
    defaultHeaders: { ...(!config.apiKey && { Authorization: null }), ...config.headers },
    fetch: send,
    maxRetries: 0,
    timeout: config.timeout + 1000,
    logLevel: 'off',
  })
}

/** The SDK's `create` methods do the same, but watch each value as it is serialised, which is much slower. */
export function postForStream(
  client: OpenAI,
  path: '/chat/completions' | '/responses',
  body: { stream: true },
  signal: AbortSignal,
): Promise<Response> {
  return client.post(path, { body, signal, stream: true }).asResponse()
}

export function fromOpenAiError(error: unknown): ModelError | undefined {
  // The SDK wraps whatever its `fetch` throws, such as a failure to sign in.
  if (error instanceof APIConnectionError) return error.cause instanceof ModelError ? error.cause : undefined
  if (!(error instanceof APIError)) return undefined
  const wording = `${error.code} ${error.type} ${error.message}`
  return fromHttpFailure({
    status: error.status,
    headers: error.headers,
    wording,
    body: error.error ?? error.message,
  })
}
