/** Builds the body of a request to the Messages API. */
import type Anthropic from '@anthropic-ai/sdk'
import type { ModelRequest, PromptFile, ToolSpec } from '@turnkeep/contracts'
import { nativeSchemaOf } from '../../../output/native-schema.ts'
import {
  base64Of,
  type Content,
  type Dialect,
  type Entry,
  isCommonFile,
  isPdf,
  portableMessages,
  wellFormed,
} from '../../portable.ts'
import type { Piece } from '../../replay.ts'
import { portableSchema } from '../../tool-schema.ts'
import { defaultMaxTokens } from './max-tokens.ts'
import { thinkingFor } from './thinking.ts'

/** 5 MiB once it is in base64. */
const MAX_IMAGE_BYTES = 3_932_160
const PROPERTY_NAME = /^[\w.-]{1,64}$/
/** Claude 4.5 and later. */
const TAKES_OUTPUT_SCHEMA = /claude-(?!3|[a-z]+-4([-.][01])?([-@]\d{8}|$))/
const CACHE_MARKER = { cache_control: { type: 'ephemeral' } } as const

const dialect: Dialect = {
  callId: /^[\w-]{1,64}$/,
  acceptsFile: (file) => isCommonFile(file) && (isPdf(file) || file.data.length <= MAX_IMAGE_BYTES),
  callsNeedTools: true,
}

export interface Message {
  role: 'user' | 'assistant'
  content: Anthropic.ContentBlockParam[]
}

type Part = Anthropic.TextBlockParam | Anthropic.ImageBlockParam | Anthropic.DocumentBlockParam

function toPart(file: PromptFile): Part {
  const data = base64Of(file)
  if (isPdf(file))
    return { type: 'document', source: { type: 'base64', media_type: 'application/pdf', data } }
  // `dialect.acceptsFile` lets no other media type through.
  const media_type = file.mediaType as Anthropic.Base64ImageSource['media_type']
  return { type: 'image', source: { type: 'base64', media_type, data } }
}

const toParts = ({ text, files }: Content): Part[] => [...files.map(toPart), { type: 'text', text }]

function toBlock(piece: Piece): Anthropic.ContentBlockParam {
  if (piece.type === 'text') return { type: 'text', text: piece.text }
  if (piece.type === 'call') {
    const { id, name, arguments: input } = piece.call
    return { type: 'tool_use', id, name, input: JSON.parse(input) }
  }
  const { data, thinking, signature } = piece.providerFields
  return typeof data === 'string'
    ? { type: 'redacted_thinking', data }
    : { type: 'thinking', thinking: String(thinking), signature: String(signature) }
}

function toMessage(entry: Entry): Message {
  if (entry.role === 'user') return { role: 'user', content: toParts(entry) }
  if (entry.role === 'assistant') return { role: 'assistant', content: entry.pieces.map(toBlock) }
  const content = entry.results.map(
    (result): Anthropic.ToolResultBlockParam => ({
      type: 'tool_result',
      tool_use_id: result.call.id,
      // The API allows only text in a result that is marked as an error.
      ...(result.isError && result.files.length === 0 && { is_error: true }),
      content: result.files.length === 0 ? result.text : toParts(result),
    }),
  )
  return { role: 'user', content }
}

function toMessages(request: ModelRequest): Message[] {
  const messages: Message[] = []
  for (const message of portableMessages(request, dialect).map(toMessage)) {
    const last = messages.at(-1)
    if (last?.role === message.role) last.content.push(...message.content)
    else messages.push(message)
  }
  if (!request.cacheKey) return messages
  // A cache marker looks back only 20 blocks, so the end of the previous request is marked too.
  for (const { content } of messages.filter(({ role }) => role === 'user').slice(-2)) {
    Object.assign(content.at(-1) ?? {}, CACHE_MARKER)
  }
  return messages
}

/** The API rejects a property name such as `$filter`. A `patternProperties` entry for the name means the same. */
export function toInputSchema(input: ToolSpec['input']): Anthropic.Tool.InputSchema {
  const schema = portableSchema(input)
  const properties = Object.entries(schema.properties)
  const asPatterns = properties
    .filter(([name]) => !PROPERTY_NAME.test(name))
    .map(([name, propertySchema]) => [`^${name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}$`, propertySchema])
  if (asPatterns.length === 0) return schema
  return {
    ...schema,
    properties: Object.fromEntries(properties.filter(([name]) => PROPERTY_NAME.test(name))),
    patternProperties: Object.assign(Object.fromEntries(asPatterns), schema.patternProperties),
  }
}

export function outputSchemaOf({ model, outputSchema }: ModelRequest): Record<string, unknown> | undefined {
  return TAKES_OUTPUT_SCHEMA.test(model) ? nativeSchemaOf(outputSchema)?.schema : undefined
}

/** `temperature` is not sent: the API refuses it. */
export function toBody(request: ModelRequest): Anthropic.MessageCreateParamsStreaming {
  const { model, instructions, cacheKey, maxOutputTokens = defaultMaxTokens(model) } = request
  const tools = request.tools.map(({ name, description, input }) => ({
    name,
    description,
    input_schema: toInputSchema(input),
    // Without this, the API sends a long argument only once it is complete, and the wait looks like a time-out.
    ...(model.startsWith('claude-') && { eager_input_streaming: true }),
  }))
  const system = instructions.trim() ? [{ type: 'text' as const, text: wellFormed(instructions) }] : []
  // All of an agent's conversations share the tools and instructions, so these are cached by themselves.
  if (cacheKey) Object.assign(system[0] ?? tools.at(-1) ?? {}, CACHE_MARKER)
  const messages = toMessages(request)
  const thinking = thinkingFor(request, messages, maxOutputTokens)
  const schema = outputSchemaOf(request)
  return {
    model,
    stream: true,
    max_tokens: maxOutputTokens,
    ...thinking,
    ...(schema && { output_config: { ...thinking.output_config, format: { type: 'json_schema', schema } } }),
    ...(tools.length > 0 && { tools }),
    ...(system.length > 0 && { system }),
    messages,
  }
}
