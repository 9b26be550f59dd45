/** OpenAI's Responses API, with nothing stored on its side. */
import { type Provider, type RemoteProviderConfig, vendors } from '@turnkeep/contracts'
import { APIError } from 'openai'
import { providerOf } from '../exchange.ts'
import { ModelError } from '../model.ts'
import { toBody } from './body.ts'
import { openAiClient, openAiRefusal } from './client.ts'
import { readEvents } from './events.ts'

export function openAi(config: RemoteProviderConfig): Provider {
  const url = new URL(config.baseUrl ?? vendors.openai.origin)
  if (url.pathname === '/') url.pathname = '/v1'
  const client = openAiClient(url.href, config)
  let summaries = true
  return providerOf({
    toBody: (request) => toBody(request, { summaries }),
    send: (body, signal) => client.responses.create(body, { signal }),
    read: readEvents,
    refusal(error) {
      if (!(error instanceof APIError) || error.param !== 'reasoning.summary') return openAiRefusal(error)
      // Only verified organisations get them.
      summaries = false
      const diagnosis =
        'This account gets no summaries of reasoning, so long reasoning will look like silence.'
      return new ModelError({ code: 'model_rejected', diagnosis, retryable: true })
    },
  })
}
