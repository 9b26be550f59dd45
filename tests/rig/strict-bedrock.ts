import { toBody } from '../../runtime/src/models/providers/bedrock/body.ts'
import { readEvents } from '../../runtime/src/models/providers/bedrock/events.ts'
import { frameOf, signatureFault } from './aws-wire.ts'
import {
  brokenText,
  CLOUD_KEY,
  halves,
  ISSUED_TOKEN,
  isBlank,
  isObject,
  MISSING_MODEL,
  outputSchemaObjections,
  repeated,
  type StrictProvider,
  schemaObjections,
  sign,
  unmatched,
  vectorOf,
} from './strict-rules.ts'

export const AWS_KEY = { accessKeyId: 'AKIATESTKEY', secretAccessKey: 'the-secret-of-the-key' }
export const TEMPORARY_AWS_KEY = {
  accessKeyId: 'ASIATESTKEY',
  secretAccessKey: 'the-secret-of-the-session',
  sessionToken: ISSUED_TOKEN,
}
/** It stands for Claude Fable 5.1. */
export const PROFILE_ARN = 'arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/a1b2c3'

const having = (field: string, blocks = []) => blocks.flatMap((block) => block[field] ?? [])
const uncached = (blocks = []) => blocks.filter((block) => !block.cachePoint)
const blocksOf = ({ messages }) => messages.flatMap(({ content }) => content)
const isClaude = (model: string) => model.includes('anthropic.') || model === PROFILE_ARN
const isNova = (model: string) => model.includes('amazon.nova')
const takesBudget = (model: string) => /-4-5/.test(model)

const prefix = ({ toolConfig, system, messages }) => [
  uncached(toolConfig?.tools),
  uncached(system),
  ...messages.flatMap(({ role, content }) => uncached(content).map((block) => [role, block])),
]

const signature = (body, place: number, text: string) =>
  sign(body.model, prefix({ ...body, messages: body.messages.slice(0, place) }), text)

function* blockObjections(model: string, block) {
  const { image, document, toolUse, toolResult } = block
  if (Object.keys(block).length !== 1) yield 'a block can only set one key'
  if ('text' in block && isBlank(block.text)) yield 'The text field in the ContentBlock object is blank.'
  if (image) yield* unmatched('format', /^(png|jpeg|gif|webp)$/, [image.format])
  if (document) yield* unmatched('name', /^[A-Za-z\d()[\]-]+( [A-Za-z\d()[\]-]+)*$/, [document.name])
  if ((image ?? document)?.source.bytes === '') yield 'a file cannot be empty'
  if (toolUse && !isObject(toolUse.input)) yield 'toolUse.input must be an object'
  if (toolResult?.status && !isClaude(model) && !isNova(model))
    yield "This model doesn't support the status field."
  for (const inner of toolResult?.content ?? []) yield* blockObjections(model, inner)
}

function* messageObjections(body) {
  const { model, messages } = body
  if (messages.at(-1).role !== 'user') yield 'The final turn must be a user message.'
  for (const [place, { role, content }] of messages.entries()) {
    if (role !== (place % 2 ? 'assistant' : 'user'))
      yield 'A conversation must alternate, starting with the user.'
    if (uncached(content).length === 0) yield 'The content field is empty.'
    if (content.at(-1)?.reasoningContent) yield 'the final block of a message cannot be reasoning'
    for (const block of content) yield* blockObjections(model, block)
    const asked = having('toolUse', messages[place - 1]?.content).map(({ toolUseId }) => toolUseId)
    const leading = content.slice(0, asked.length).map((block) => block.toolResult?.toolUseId)
    if (String(asked) !== String(leading) || having('toolResult', content).length !== asked.length)
      yield 'Expected toolResult blocks for each toolUse.'
    const hasText = having('text', content).length > 0
    if (!hasText && having('document', content).length > 0)
      yield 'A text block must be included with documents.'
    if (
      hasText &&
      /meta\.|mistral\./.test(model) &&
      content.some((block) => block.toolUse ?? block.toolResult)
    )
      yield 'Conversation blocks and tool blocks cannot be provided in the same turn.'
    for (const { reasoningText } of having('reasoningContent', content)) {
      if (!isClaude(model)) yield "This model doesn't support the reasoningContent field."
      else if (reasoningText && reasoningText.signature !== signature(body, place, reasoningText.text))
        yield 'Invalid `signature` in `thinking` block. The block is bound to a different conversation.'
    }
  }
}

function* settingObjections({
  model,
  messages,
  inferenceConfig,
  outputConfig,
  additionalModelRequestFields = {},
}) {
  const { thinking, anthropic_beta } = additionalModelRequestFields
  if (inferenceConfig.temperature > 1) yield 'temperature must be less than or equal to 1'
  if (isClaude(model) && 'temperature' in inferenceConfig) yield 'temperature is not permitted'
  if (!isClaude(model) && (thinking || anthropic_beta || outputConfig))
    yield 'extraneous key is not permitted'
  if (takesBudget(model) && (thinking?.type === 'adaptive' || outputConfig?.effort))
    yield 'this model takes a budget'
  if (outputConfig?.textFormat)
    yield* outputSchemaObjections(JSON.parse(outputConfig.textFormat.structure.jsonSchema.schema))
  if (thinking?.type !== 'enabled') return
  if (!takesBudget(model)) yield '"thinking.type.enabled" is not supported for this model'
  if (thinking.budget_tokens < 1024 || !(thinking.budget_tokens < inferenceConfig.maxTokens))
    yield 'budget_tokens is out of range'
  const start = messages.findLastIndex(({ role, content }) => role === 'user' && !content[0].toolResult)
  if (messages[start + 1] && !messages[start + 1].content[0].reasoningContent)
    yield 'a final assistant turn must start with a thinking block'
}

function* cacheObjections(body) {
  const [inTools, ...elsewhere] = [body.toolConfig?.tools, body.system, blocksOf(body)].map(
    (blocks) => having('cachePoint', blocks).length,
  )
  const points = inTools + elsewhere[0] + elsewhere[1]
  if (points > 4) yield 'at most 4 cache points are allowed'
  if (!isClaude(body.model) && (isNova(body.model) ? inTools : points) > 0)
    yield 'extraneous key [cachePoint] is not permitted'
}

const TYPES = { 400: 'ValidationException', 403: 'AccessDeniedException', 429: 'ThrottlingException' }
const typeOf = (status: number): string => TYPES[status] ?? 'ServiceUnavailableException'
const errorHeaders = (status: number) => ({
  'x-amzn-errortype': `${typeOf(status)}:http://internal.amazon.com/coral/com.amazon.bedrock/`,
  'x-amzn-requestid': 'request-1',
})
const refusal = (status: number, message: string) => ({
  status,
  json: { message },
  headers: errorHeaders(status),
})

export const strictBedrock: StrictProvider = {
  path: /^\/model\/([^/:]+)\/(?:converse-stream|invoke)$/,
  model: 'eu.anthropic.claude-fable-5-1',
  settings: (baseUrl) => ({ type: 'bedrock', baseUrl, region: 'eu-west-1', ...AWS_KEY }),
  wire(request) {
    const { modelId: model, ...rest } = toBody(request, request.model)
    const json = JSON.stringify({ model, ...rest }, function (key, value) {
      return this[key] instanceof Uint8Array ? Buffer.from(this[key]).toString('base64') : value
    })
    return JSON.parse(json)
  },
  read: readEvents,
  prefix,
  replayed: (body) => having('reasoningContent', blocksOf(body)),

  gate(request, { model, messages, inputText }, text) {
    const hasApiKey = request.headers.authorization === `Bearer ${CLOUD_KEY}`
    const fault =
      !hasApiKey && signatureFault(request, text, [AWS_KEY, TEMPORARY_AWS_KEY], 'eu-west-1/bedrock')
    if (fault) return refusal(403, fault)
    if (model === MISSING_MODEL) return refusal(400, 'The provided model identifier is invalid.')
    if (model.startsWith('anthropic.'))
      return refusal(400, 'Invocation with on-demand throughput isn’t supported. Use an inference profile.')
    if (inputText) return { status: 200, json: { embedding: vectorOf(inputText) } }
    return messages?.length ? undefined : refusal(400, 'A conversation must start with a user message.')
  },

  *objections(body) {
    const tools = having('toolSpec', body.toolConfig?.tools)
    const [calls, documents] = ['toolUse', 'document'].map((field) => having(field, blocksOf(body)))
    const [toolNames, callIds] = [tools.map(({ name }) => name), calls.map(({ toolUseId }) => toolUseId)]
    if (tools.length === 0 && (body.toolConfig || calls.length > 0))
      yield 'The toolConfig field must be defined.'
    if (documents.length > 5) yield "You can't include more than 5 documents in a request."
    yield* repeated(
      'document',
      documents.map(({ name }) => name),
    )
    yield* unmatched('name', /^[\w-]{1,64}$/, [...toolNames, ...calls.map(({ name }) => name)])
    yield* unmatched('toolUseId', /^[\w-]{1,64}$/, callIds)
    yield* repeated('toolUseId', callIds)
    yield* repeated('tool', toolNames)
    for (const { description, inputSchema } of tools) {
      if (description === '') yield 'description must have a length of at least 1'
      yield* schemaObjections(inputSchema.json)
      yield* unmatched('property', /^[\w.-]{1,64}$/, Object.keys(inputSchema.json.properties ?? {}))
    }
    for (const block of body.system ?? []) yield* blockObjections(body.model, block)
    yield* messageObjections(body)
    yield* settingObjections(body)
    yield* cacheObjections(body)
    yield* brokenText(body)
  },

  transcript: ({ messages }) =>
    messages.flatMap(({ role, content }) =>
      content.flatMap(({ text, toolUse, toolResult }) => {
        if (toolResult) return [{ role: 'tool', text: toolResult.content[0].text }]
        return text || toolUse ? [{ role, text: text ?? '' }] : []
      }),
    ),

  events({ reasoning, text, calls = [], finish }, body) {
    const place = body.messages.length
    const blocks: { start?: object; deltas: object[] }[] = []
    if (reasoning) {
      const signed = isClaude(body.model) ? [{ signature: signature(body, place, reasoning) }] : []
      const contents = [...halves(reasoning).map((text) => ({ text })), ...signed]
      blocks.push({ deltas: contents.map((reasoningContent) => ({ reasoningContent })) })
    }
    if (text) blocks.push({ deltas: halves(text).map((text) => ({ text })) })
    for (const [index, [name, input]] of calls.entries()) {
      blocks.push({
        start: { toolUse: { toolUseId: `tooluse_${place}_${index}`, name } },
        deltas: (input ? halves(JSON.stringify(input)) : ['']).map((input) => ({ toolUse: { input } })),
      })
    }
    const stopReason =
      { length: 'max_tokens', refused: 'guardrail_intervened' }[finish] ??
      (calls[0] ? 'tool_use' : 'end_turn')
    return [
      { messageStart: { role: 'assistant' } },
      ...blocks.flatMap(({ start, deltas }, contentBlockIndex) => [
        ...(start ? [{ contentBlockStart: { contentBlockIndex, start } }] : []),
        ...deltas.map((delta) => ({ contentBlockDelta: { contentBlockIndex, delta } })),
        { contentBlockStop: { contentBlockIndex } },
      ]),
      { messageStop: { stopReason } },
      {
        metadata: {
          usage: { inputTokens: 40, cacheReadInputTokens: 60, outputTokens: 20, totalTokens: 120 },
        },
      },
    ]
  },

  stream: {
    mediaType: 'application/vnd.amazon.eventstream',
    encode({ status, ...event }) {
      if (status) {
        const type = typeOf(status).replace(/^./, (first) => first.toLowerCase())
        return frameOf({ ':message-type': 'exception', ':exception-type': type }, JSON.stringify(event))
      }
      const [[type, json]] = Object.entries(event)
      const fields = { ':message-type': 'event', ':event-type': type, ':content-type': 'application/json' }
      // Bedrock pads each event with a field `p`.
      return frameOf(fields, JSON.stringify({ ...json, p: 'abcdefgh' }))
    },
  },
  error: (status, message) => ({ status, message }),
  errorHeaders,
  overflow: 'The model returned the following errors: prompt is too long: 210000 tokens > 200000 maximum',
}
