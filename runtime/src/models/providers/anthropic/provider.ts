import Anthropic, { APIConnectionError, APIError, type ClientOptions } from '@anthropic-ai/sdk'
import type { Provider, ProviderConfigOf } from '@turnkeep/contracts'
import { providerOf } from '../../exchange.ts'
import { fromHttpFailure } from '../../http-errors.ts'
import { ModelError } from '../../model-error.ts'
import { fetchForSdk } from '../../transport.ts'
import { toBody } from './body.ts'
import { readEvents } from './events.ts'

/** The SDK adds ANTHROPIC_CUSTOM_HEADERS to the default headers, and no option stops it. */
class Client extends Anthropic {
  /** The SDK has this field, but leaves it out of its types. */
  declare private _options: ClientOptions

  constructor(options: ClientOptions) {
    super(options)
    this._options.defaultHeaders = options.defaultHeaders
  }
}

/** Turnkeep does the retries, the time-outs and the traces itself. */
export function sdkOptions({ timeout }: { timeout: number }) {
  return {
    maxRetries: 0,
    timeout: timeout + 1000,
    streamIdleTimeout: null,
    openTelemetry: false,
    logLevel: 'off',
  } satisfies ClientOptions
}

export function fromAnthropicError(error: unknown): ModelError | undefined {
  // The SDK wraps whatever its `fetch` throws, such as a failure to sign in.
  if (error instanceof APIConnectionError) return error.cause instanceof ModelError ? error.cause : undefined
  if (!(error instanceof APIError)) return undefined
  const wording = `${error.errorCode} ${error.type} ${error.message}`
  return fromHttpFailure({
    status: error.status,
    headers: error.headers,
    wording,
    body: error.error ?? error.message,
  })
}

export function anthropic(baseUrl: string, config: ProviderConfigOf<'anthropic'>): Provider {
  const client = new Client({
    ...sdkOptions(config),
    baseURL: baseUrl,
    // With no key the SDK would look for credentials in the environment and the home folder.
    apiKey: config.apiKey || 'none',
    defaultHeaders: { ...(!config.apiKey && { Authorization: null }), ...config.headers },
    fetch: fetchForSdk,
  })
  return providerOf({
    toBody,
    send: (body, signal) => client.messages.create(body, { signal }).asResponse(),
    read: readEvents,
    toModelError: fromAnthropicError,
  })
}
