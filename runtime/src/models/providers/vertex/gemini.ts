import { type Content, type GenerateContentParameters, GoogleGenAI } from '@google/genai'
import { baseModelOf, type ModelRequest, type Provider } from '@turnkeep/contracts'
import { toBody } from '../google/body.ts'
import { geminiProvider, NO_KEY } from '../google/provider.ts'
import { fetchFor, originOf, type VertexConfig } from './endpoint.ts'

/** Vertex AI refuses the ids of calls, and pairs results with calls by their order. */
export function toVertexBody(request: ModelRequest, baseModel: string): GenerateContentParameters {
  const body = toBody({ ...request, model: baseModel })
  // `toBody` gives a list of contents, which is one of several forms that the SDK takes.
  for (const part of (body.contents as Content[]).flatMap(({ parts = [] }) => parts)) {
    delete part.functionCall?.id
    delete part.functionResponse?.id
  }
  return { ...body, model: request.model }
}

export function geminiOnVertex(config: VertexConfig): Provider {
  const client = new GoogleGenAI({
    // Whatever is left out here the SDK reads from GOOGLE_* variables. With no key it would look for credentials.
    vertexai: true,
    apiKey: NO_KEY,
    project: config.project ?? '',
    location: config.location,
    apiVersion: 'v1',
    httpOptions: { baseUrl: originOf(config), headers: config.headers },
  })
  const toOwnBody = (request: ModelRequest): GenerateContentParameters =>
    toVertexBody(request, baseModelOf(config, request.model))
  return geminiProvider(client, toOwnBody, fetchFor(config))
}
