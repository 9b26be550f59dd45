import type { Provider, ProviderConfigOf } from '@turnkeep/contracts'
import type OpenAI from 'openai'
import { APIError } from 'openai'
import { providerOf } from '../../exchange.ts'
import { ModelError } from '../../model-error.ts'
import { toBody } from './body.ts'
import { fromOpenAiError, openAiClient, postForStream } from './client.ts'
import { readEvents } from './events.ts'

export function openAi(baseUrl: string, config: ProviderConfigOf<'openai'>): Provider {
  return responsesProvider(openAiClient(baseUrl, config), (model) => model)
}

/** `baseModelOf` says which model a name stands for. What a request may hold depends on that model. */
export function responsesProvider(client: OpenAI, baseModelOf: (model: string) => string): Provider {
  let summaries = true
  return providerOf({
    toBody: (request) => ({
      ...toBody({ ...request, model: baseModelOf(request.model) }, { summaries }),
      model: request.model,
    }),
    send: (body, signal) => postForStream(client, '/responses', body, signal),
    read: readEvents,
    toModelError(error) {
      if (!(error instanceof APIError) || error.param !== 'reasoning.summary') return fromOpenAiError(error)
      // Only verified organisations get summaries of reasoning, so the retry asks for none.
      summaries = false
      const diagnosis =
        'This account gets no summaries of reasoning, so long reasoning will look like silence.'
      return new ModelError({ code: 'model_rejected', diagnosis, retryable: true })
    },
  })
}
