import { ConverseStreamCommand, InvokeModelCommand } from '@aws-sdk/client-bedrock-runtime'
import { baseModelOf, type Provider } from '@turnkeep/contracts'
import { Effect, Predicate } from 'effect'
import { parseJson } from '../../bodies.ts'
import { providerOf } from '../../exchange.ts'
import { fromHttpFailure } from '../../http-errors.ts'
import type { ModelError } from '../../model-error.ts'
import type { Embed, Probe } from '../adapter.ts'
import { probeWithEmptyRequests } from '../cloud/probe.ts'
import { embedOneByOne, failure } from '../vectors.ts'
import { toBody } from './body.ts'
import { type BedrockConfig, post } from './client.ts'
import { readEvents } from './events.ts'
import { eventsOfFrames, messageIn } from './frames.ts'

/** An error's type is in a header, before a colon. */
async function failureOf(response: Response): Promise<ModelError> {
  const { status, headers } = response
  const text = await response.text()
  const code = headers.get('x-amzn-errortype')?.split(':')[0]
  const message = messageIn(parseJson(text)) ?? text
  return fromHttpFailure({ status, headers, wording: `${code} ${message}`, body: { code, message } })
}

export function bedrock(config: BedrockConfig): Provider {
  return providerOf({
    toBody: (request) => toBody(request, baseModelOf(config, request.model)),
    async send(body, signal) {
      const response = await post(config, new ConverseStreamCommand(body), signal)
      if (!response.ok) throw await failureOf(response)
      return response
    },
    decode: eventsOfFrames,
    read: readEvents,
  })
}

export function probeBedrock(name: string, config: BedrockConfig, models: readonly string[]): Promise<Probe> {
  return probeWithEmptyRequests(name, models, (modelId, signal) => {
    const command = isTitanEmbedder(config, modelId)
      ? invocation(modelId, {})
      : new ConverseStreamCommand({ modelId, messages: [] })
    return post(config, command, signal)
  })
}

const isTitanEmbedder = (config: BedrockConfig, model: string): boolean =>
  baseModelOf(config, model).includes('titan-embed-text')

const invocation = (modelId: string, json: object): InvokeModelCommand =>
  new InvokeModelCommand({ modelId, contentType: 'application/json', body: JSON.stringify(json) })

/** Bedrock has no common API for embeddings: each family of models has its own. */
export function bedrockEmbedder(config: BedrockConfig, model: string, dimensions: number | undefined): Embed {
  if (!isTitanEmbedder(config, model))
    return () => Effect.fail(failure('on Bedrock must be one of Titan Text Embeddings'))
  return embedOneByOne(
    (inputText, signal) => post(config, invocation(model, { inputText, dimensions }), signal),
    (answer) => Predicate.hasProperty(answer, 'embedding') && answer.embedding,
  )
}
