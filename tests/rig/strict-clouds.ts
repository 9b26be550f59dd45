/** Azure OpenAI and Vertex AI: their vendors' rules, with each cloud's own addresses, credentials and differences. */
import { toVertexBody as toClaudeBody } from '../../runtime/src/models/providers/vertex/claude.ts'
import { toVertexBody as toGeminiBody } from '../../runtime/src/models/providers/vertex/gemini.ts'
import { strictAnthropic } from './strict-anthropic.ts'
import { strictGoogle } from './strict-google.ts'
import { strictOpenAi } from './strict-openai.ts'
import {
  asJson,
  CLOUD_KEY,
  ISSUED_TOKEN,
  MISSING_MODEL,
  type StrictProvider,
  vectorOf,
} from './strict-rules.ts'

/** Any other deployment is named after its model. */
const DEPLOYMENTS = { 'team-chat': 'gpt-6-sol', 'gpt-5-on-a-budget': 'gpt-4.1' }
const deployed = (body) => ({ ...body, model: DEPLOYMENTS[body.model] ?? body.model })
const azureError = (status: number, code: string, message: string) => ({
  status,
  json: { error: { code, message } },
})

export const strictAzure: StrictProvider = {
  ...strictOpenAi,
  path: /^\/openai\/v1\/(?:responses|embeddings)$/,
  settings: (baseUrl) => ({ type: 'azure', baseUrl, apiKey: CLOUD_KEY }),
  objections: (body) => strictOpenAi.objections(deployed(body)),
  events: (answer, body) => strictOpenAi.events(answer, deployed(body)),
  gate({ url, headers }, { model, input }) {
    // A bearer token is checked even beside a good key.
    const { authorization, 'api-key': key } = headers
    if (authorization ? authorization !== `Bearer ${ISSUED_TOKEN}` : key !== CLOUD_KEY)
      return azureError(401, '401', 'Access denied due to invalid subscription key or wrong API endpoint.')
    if (model === MISSING_MODEL)
      return azureError(404, 'DeploymentNotFound', 'The API deployment for this resource does not exist.')
    if (!input) return azureError(400, 'missing_required_parameter', "Missing required parameter: 'input'.")
    if (!url.endsWith('/embeddings')) return undefined
    return { status: 200, json: { data: input.map((text, index) => ({ index, embedding: vectorOf(text) })) } }
  },
}

const googleError = (code: number, status: string, message: string) => ({
  status: code,
  json: [{ error: { code, status, message } }],
})

function vertexGate(hasPrompt: (body) => unknown): StrictProvider['gate'] {
  return ({ url, headers }, body) => {
    const { authorization, 'x-goog-api-key': key } = headers
    if (key && key !== CLOUD_KEY) return googleError(400, 'INVALID_ARGUMENT', 'API key not valid.')
    if (key && url.includes('/anthropic/'))
      return googleError(401, 'UNAUTHENTICATED', 'API keys are not supported by this API.')
    if (!key && authorization !== `Bearer ${ISSUED_TOKEN}`)
      return googleError(401, 'UNAUTHENTICATED', 'Request had invalid authentication credentials.')
    if (body.model === MISSING_MODEL) return googleError(404, 'NOT_FOUND', 'Publisher Model was not found.')
    if (url.endsWith(':predict') && body.instances?.length === 1) {
      const values = vectorOf(body.instances[0].content)
      return { status: 200, json: { predictions: [{ embeddings: { values } }] } }
    }
    return hasPrompt(body) ? undefined : googleError(400, 'INVALID_ARGUMENT', 'A required field is not set.')
  }
}

const callsIn = ({ contents }) =>
  contents.flatMap(({ parts }) => parts.flatMap((part) => part.functionCall ?? part.functionResponse ?? []))

export const strictVertexGemini: StrictProvider = {
  ...strictGoogle,
  path: /^\/v1\/(?:projects\/acme\/locations\/[\w-]+\/)?publishers\/google\/models\/(.+):(?:streamGenerateContent\?alt=sse|generateContent|predict)$/,
  settings: (baseUrl) => ({ type: 'vertex', baseUrl, project: 'acme', apiKey: CLOUD_KEY }),
  wire: (request) => ({
    ...strictGoogle.wire(request),
    contents: asJson(toGeminiBody(request, request.model).contents),
  }),
  gate: vertexGate(({ contents }) => contents),
  *objections(body) {
    if (callsIn(body).some((call) => 'id' in call)) yield 'Unknown name "id": Cannot find field.'
    yield* strictGoogle.objections(body)
  },
}

export const strictVertexClaude: StrictProvider = {
  ...strictAnthropic,
  path: /^\/v1\/projects\/acme\/locations\/[\w-]+\/publishers\/anthropic\/models\/(.+):(?:streamR|r)awPredict$/,
  settings: (baseUrl) => ({
    type: 'vertex',
    baseUrl,
    project: 'acme',
    headers: { authorization: `Bearer ${ISSUED_TOKEN}` },
  }),
  wire: (request) => asJson({ ...toClaudeBody(request, request.model), anthropic_version: '2026-10-21' }),
  gate: vertexGate(({ messages }) => messages),
  *objections(body) {
    if (!body.anthropic_version) yield 'anthropic_version: Field required'
    yield* strictAnthropic.objections({ ...body, model: body.model.replace('@', '-') })
  },
  events: (answer, body) => strictAnthropic.events(answer, { ...body, model: body.model.replace('@', '-') }),
}
