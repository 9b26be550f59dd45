import type Anthropic from '@anthropic-ai/sdk'
import { AnthropicVertex, type ClientOptions } from '@anthropic-ai/vertex-sdk'
import { baseModelOf, type ModelRequest, type Provider, vendorsNameOf } from '@turnkeep/contracts'
import { PassThroughClient } from 'google-auth-library'
import { providerOf } from '../../exchange.ts'
import { ModelError } from '../../model-error.ts'
import { toBody } from '../anthropic/body.ts'
import { readEvents } from '../anthropic/events.ts'
import { fromAnthropicError, sdkOptions } from '../anthropic/provider.ts'
import { fetchFor, originOf, type VertexConfig } from './endpoint.ts'

/** The SDK adds ANTHROPIC_CUSTOM_HEADERS to the default headers, and no option stops it. */
class Client extends AnthropicVertex {
  /** The SDK has this field, but leaves it out of its types. */
  declare private _options: ClientOptions

  constructor(options: ClientOptions) {
    super(options)
    this._options.defaultHeaders = options.defaultHeaders
  }
}

export function toVertexBody(
  request: ModelRequest,
  baseModel: string,
): Anthropic.MessageCreateParamsStreaming {
  return { ...toBody({ ...request, model: vendorsNameOf(baseModel) }), model: request.model }
}

export function claudeOnVertex(config: VertexConfig): Provider {
  if (!config.project) {
    const diagnosis =
      'Claude on Vertex AI needs the provider’s project, and credentials other than an apiKey.'
    throw new ModelError({ code: 'model_unauthorized', diagnosis, retryable: false })
  }
  const client = new Client({
    ...sdkOptions(config),
    baseURL: `${originOf(config)}/v1`,
    projectId: config.project,
    region: config.location,
    defaultHeaders: config.headers,
    // The `fetch` signs in. With no client here, the SDK would look for credentials too.
    authClient: new PassThroughClient(),
    fetch: fetchFor(config),
  })
  return providerOf({
    toBody: (request) => toVertexBody(request, baseModelOf(config, request.model)),
    send: (body, signal) => client.messages.create(body, { signal }).asResponse(),
    read: readEvents,
    toModelError: fromAnthropicError,
  })
}
