/** Builds a request to the Converse API. */
import type {
  ContentBlock,
  ConverseStreamCommandInput,
  ImageFormat,
  Tool,
} from '@aws-sdk/client-bedrock-runtime'
import { type ModelRequest, type PromptFile, type ToolSpec, vendorsNameOf } from '@turnkeep/contracts'
import {
  type Content,
  type Dialect,
  filesAfter,
  isCommonFile,
  isPdf,
  portableMessages,
  type Result,
  wellFormed,
} from '../../portable.ts'
import type { Piece } from '../../replay.ts'
import { outputSchemaOf, toInputSchema } from '../anthropic/body.ts'
import { defaultMaxTokens } from '../anthropic/max-tokens.ts'
import { thinkingParameters } from '../anthropic/thinking.ts'
import { type Family, familyOf } from './families.ts'

type Body = ConverseStreamCommandInput
/** The SDK's type for any JSON. */
type Json = NonNullable<Body['additionalModelRequestFields']>

interface Message {
  role: 'user' | 'assistant'
  content: ContentBlock[]
}

const MAX_IMAGE_BYTES = 3_750_000
const MAX_PDF_BYTES = 4_500_000
const MAX_PDFS = 5
/** Bedrock counts the limit against the quota for each minute, and with none may end Claude's answer at 4,096 tokens. */
const MAX_DEFAULT_TOKENS = 32_000
const MAX_TEMPERATURE = 1
const CACHE_POINT = { cachePoint: { type: 'default' } } as const
/** Without this, a long argument is sent only once it is complete, and the wait looks like a time-out. */
const STREAM_ARGUMENTS = { anthropic_beta: ['fine-grained-tool-streaming-2025-05-14'] }

/** It counts the PDFs of one prompt. The first ones are kept, so that a longer prompt still extends a shorter one. */
function newDialect(): Dialect {
  let pdfs = 0
  return {
    callId: /^[\w-]{1,64}$/,
    acceptsFile: (file) =>
      isPdf(file)
        ? file.data.length <= MAX_PDF_BYTES && ++pdfs <= MAX_PDFS
        : isCommonFile(file) && file.data.length <= MAX_IMAGE_BYTES,
    callsNeedTools: true,
  }
}

function toBlock(piece: Piece): ContentBlock {
  if (piece.type === 'text') return { text: piece.text }
  if (piece.type === 'call') {
    const { id: toolUseId, name, arguments: input } = piece.call
    return { toolUse: { toolUseId, name, input: JSON.parse(input) } }
  }
  const { redacted, text, signature } = piece.providerFields
  return {
    reasoningContent:
      typeof redacted === 'string'
        ? { redactedContent: Buffer.from(redacted, 'base64') }
        : { reasoningText: { text: String(text), signature: String(signature) } },
  }
}

function toResultBlock({ call, text, isError }: Result, { takesStatus }: Family): ContentBlock {
  const content = [{ text: isError && !takesStatus ? `Error: ${text}` : text }]
  return { toolResult: { toolUseId: call.id, content, ...(isError && takesStatus && { status: 'error' }) } }
}

/** Few models take a file inside a tool's result, so those files follow the results. */
function toMessages(request: ModelRequest, family: Family): Message[] {
  const messages: Message[] = []
  let documents = 0
  function toFileBlock(file: PromptFile): ContentBlock {
    const source = { bytes: file.data }
    // A document's name must be unique in the request, and may hold few kinds of characters.
    if (isPdf(file)) return { document: { format: 'pdf', name: `Document ${++documents}`, source } }
    // The dialect lets no other media type through.
    return { image: { format: file.mediaType.replace('image/', '') as ImageFormat, source } }
  }
  function addUserContent({ text, files }: Content): void {
    const content = [...files.map(toFileBlock), { text }]
    if (messages.at(-1)?.content[0]?.toolResult && !family.mixesTextWithTools)
      messages.push({ role: 'assistant', content: [{ text: '[I have the results.]' }] })
    const last = messages.at(-1)
    if (last?.role === 'user') last.content.push(...content)
    else messages.push({ role: 'user', content })
  }
  for (const entry of portableMessages(request, newDialect())) {
    if (entry.role === 'user') addUserContent(entry)
    else if (entry.role === 'assistant') {
      const takesText = family.mixesTextWithTools || entry.pieces.every(({ type }) => type !== 'call')
      const pieces = entry.pieces.filter(({ type }) => takesText || type !== 'text')
      messages.push({ role: 'assistant', content: pieces.map(toBlock) })
    } else {
      messages.push({ role: 'user', content: entry.results.map((result) => toResultBlock(result, family)) })
      filesAfter(entry.results).forEach(addUserContent)
    }
  }
  return messages
}

/** A description may be left out, but may not be empty. */
function toTool({ name, description, input }: ToolSpec): Tool {
  const json = toInputSchema(input) as Json
  return { toolSpec: { name, ...(description.trim() && { description }), inputSchema: { json } } }
}

/** Claude takes a thinking budget in the middle of a tool loop only if the loop's first response had thinking. */
function beganWithoutThinking(messages: Message[]): boolean {
  const start = messages.findLastIndex(({ role, content }) => role === 'user' && !content[0]?.toolResult)
  const opening = messages[start + 1]?.content[0]
  return opening !== undefined && !opening.reasoningContent
}

type Settings = Pick<Body, 'inferenceConfig' | 'additionalModelRequestFields' | 'outputConfig'>

function claudeSettings(request: ModelRequest, messages: Message[]): Settings {
  const { model, tools, maxOutputTokens } = request
  const maxTokens = maxOutputTokens ?? Math.min(defaultMaxTokens(model), MAX_DEFAULT_TOKENS)
  const { thinking, output_config } = thinkingParameters(request, maxTokens, !beganWithoutThinking(messages))
  const streamsArguments = tools.length > 0 && !model.startsWith('claude-3')
  const fields = { ...(thinking && { thinking }), ...(streamsArguments && STREAM_ARGUMENTS) }
  const effort = output_config?.effort ?? undefined
  const schema = outputSchemaOf(request)
  const textFormat = schema && {
    type: 'json_schema' as const,
    structure: { jsonSchema: { name: 'reply', schema: JSON.stringify(schema) } },
  }
  return {
    inferenceConfig: { maxTokens },
    ...(Object.keys(fields).length > 0 && { additionalModelRequestFields: fields as Json }),
    ...((effort || textFormat) && { outputConfig: { effort, textFormat } }),
  }
}

function otherSettings(
  { model, maxOutputTokens, temperature, reasoning }: ModelRequest,
  family: Family,
): Settings {
  const sendsTemperature = temperature !== undefined && family.takesTemperature
  return {
    inferenceConfig: {
      maxTokens: maxOutputTokens,
      ...(sendsTemperature && { temperature: Math.min(temperature, MAX_TEMPERATURE) }),
    },
    ...(reasoning &&
      model.startsWith('gpt-oss') && { additionalModelRequestFields: { reasoning_effort: reasoning } }),
  }
}

/** `baseModel` says which model `given.model` is, since that may be the ARN of a profile. */
export function toBody(given: ModelRequest, baseModel: string): Body {
  const request = { ...given, model: vendorsNameOf(baseModel) }
  const family = familyOf(request.model)
  const caches = request.cacheKey ? family.caches : []
  const messages = toMessages(request, family)
  const tools = request.tools.map(toTool)
  const system: Body['system'] = request.instructions.trim()
    ? [{ text: wellFormed(request.instructions) }]
    : []
  // All of an agent's conversations share the tools and instructions, so these are cached by themselves.
  if (system.length > 0 && caches.includes('system')) system.push(CACHE_POINT)
  else if (tools.length > 0 && caches.includes('tools')) tools.push(CACHE_POINT)
  // A cache point looks back only 20 blocks, so the end of the previous request is marked too.
  const cached = caches.includes('messages') ? messages.filter(({ role }) => role === 'user').slice(-2) : []
  for (const { content } of cached) content.push(CACHE_POINT)
  return {
    modelId: given.model,
    messages,
    ...(system.length > 0 && { system }),
    ...(tools.length > 0 && { toolConfig: { tools } }),
    ...(request.model.startsWith('claude-')
      ? claudeSettings(request, messages)
      : otherSettings(request, family)),
  }
}
