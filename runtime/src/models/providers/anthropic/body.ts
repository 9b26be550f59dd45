import type Anthropic from '@anthropic-ai/sdk'
import type { ModelRequest, PromptFile, ToolSpec } from '@turnkeep/contracts'
import {
  base64Of,
  type Content,
  type Dialect,
  type Entry,
  isCommonFile,
  isPdf,
  portable,
  wellFormed,
} from '../../portable.ts'
import type { Piece } from '../../replay.ts'
import { portableSchema } from '../../tool-schema.ts'
import { thinkingFor } from './thinking.ts'

/** The API requires a limit, and thinking counts towards it. */
const DEFAULT_MAX_TOKENS = 16_000
/** 5 MiB once it is in base64. */
const LARGEST_IMAGE_BYTES = 3_932_160
const PROPERTY_NAME = /^[\w.-]{1,64}$/
const CACHED = { cache_control: { type: 'ephemeral' } } as const

const dialect: Dialect = {
  callId: /^[\w-]{1,64}$/,
  carries: (file) => isCommonFile(file) && (isPdf(file) || file.data.length <= LARGEST_IMAGE_BYTES),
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
  // The dialect carries no other type.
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
  const { data, thinking, signature } = piece.seal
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
      // An error may hold only text.
      ...(result.isError && result.files.length === 0 && { is_error: true }),
      content: result.files.length === 0 ? result.text : toParts(result),
    }),
  )
  return { role: 'user', content }
}

function toMessages(request: ModelRequest): Message[] {
  const messages: Message[] = []
  for (const message of portable(request, dialect).map(toMessage)) {
    const last = messages.at(-1)
    if (last?.role === message.role) last.content.push(...message.content)
    else messages.push(message)
  }
  if (!request.cacheKey) return messages
  // A marker looks back only 20 blocks, so the end of the request before this one is marked too.
  for (const { content } of messages.filter(({ role }) => role === 'user').slice(-2)) {
    Object.assign(content.at(-1) ?? {}, CACHED)
  }
  return messages
}

/** A name such as `$filter` is refused as a property, and means the same as a pattern. */
function toInputSchema(input: ToolSpec['input']): Anthropic.Tool.InputSchema {
  const schema = portableSchema(input)
  const properties = Object.entries(schema.properties)
  const odd = properties
    .filter(([name]) => !PROPERTY_NAME.test(name))
    .map(([name, form]) => [`^${name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}$`, form])
  if (odd.length === 0) return schema
  return {
    ...schema,
    properties: Object.fromEntries(properties.filter(([name]) => PROPERTY_NAME.test(name))),
    patternProperties: Object.assign(Object.fromEntries(odd), schema.patternProperties),
  }
}

/** `temperature` is not sent: the API refuses it. */
export function toBody(request: ModelRequest): Anthropic.MessageCreateParamsStreaming {
  const { model, instructions, cacheKey, maxOutputTokens = DEFAULT_MAX_TOKENS } = request
  const tools = request.tools.map(({ name, description, input }) => ({
    name,
    description,
    input_schema: toInputSchema(input),
    // Otherwise a long argument is held back until it is whole, which looks like silence.
    ...(model.startsWith('claude-') && { eager_input_streaming: true }),
  }))
  const system = instructions.trim() ? [{ type: 'text' as const, text: wellFormed(instructions) }] : []
  // An agent's conversations all share this much.
  if (cacheKey) Object.assign(system[0] ?? tools.at(-1) ?? {}, CACHED)
  const messages = toMessages(request)
  return {
    model,
    stream: true,
    max_tokens: maxOutputTokens,
    ...thinkingFor(request, messages, maxOutputTokens),
    ...(tools.length > 0 && { tools }),
    ...(system.length > 0 && { system }),
    messages,
  }
}
