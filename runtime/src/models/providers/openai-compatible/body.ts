/** Builds the body of a Chat Completions request. */
import type { ModelRequest, PromptFile, ToolSpec } from '@turnkeep/contracts'
import type OpenAI from 'openai'
import {
  type Content,
  type Dialect,
  dataUrlOf,
  type Entry,
  filesAfter,
  isCommonFile,
  isPdf,
  portableMessages,
  wellFormed,
} from '../../portable.ts'
import type { Piece } from '../../replay.ts'
import { portableSchema } from '../../tool-schema.ts'

const dialect: Dialect = { callId: /^[\w.:-]{1,40}$/, acceptsFile: isCommonFile, callsNeedTools: false }

function toPart(file: PromptFile): OpenAI.ChatCompletionContentPart {
  return isPdf(file)
    ? { type: 'file', file: { filename: wellFormed(file.name), file_data: dataUrlOf(file) } }
    : { type: 'image_url', image_url: { url: dataUrlOf(file) } }
}

function fromUser({ text, files }: Content): OpenAI.ChatCompletionMessageParam {
  return { role: 'user', content: files.length === 0 ? text : [{ type: 'text', text }, ...files.map(toPart)] }
}

function fromAssistant(pieces: Piece[]): OpenAI.ChatCompletionMessageParam {
  const calls = pieces.flatMap((piece) => {
    if (piece.type !== 'call') return []
    const { id, ...call } = piece.call
    return [{ id, type: 'function' as const, function: call }]
  })
  return {
    ...pieces.find(({ type }) => type === 'reasoning')?.providerFields,
    role: 'assistant',
    content: pieces.map((piece) => (piece.type === 'text' ? piece.text : '')).join(''),
    ...(calls.length > 0 && { tool_calls: calls }),
  }
}

function toMessages(entry: Entry): OpenAI.ChatCompletionMessageParam[] {
  if (entry.role === 'user') return [fromUser(entry)]
  if (entry.role === 'assistant') return [fromAssistant(entry.pieces)]
  return [
    ...entry.results.map(({ call, text }) => ({
      role: 'tool' as const,
      tool_call_id: call.id,
      content: text,
    })),
    ...filesAfter(entry.results).map(fromUser),
  ]
}

function toTool({ name, description, input }: ToolSpec): OpenAI.ChatCompletionTool {
  return { type: 'function', function: { name, description, parameters: portableSchema(input) } }
}

/** `cacheKey` is not sent: these servers cache prefixes by themselves, and some reject an unknown field. */
export function toBody(request: ModelRequest): OpenAI.ChatCompletionCreateParamsStreaming {
  const { model, instructions, tools } = request
  const system = instructions.trim() ? [{ role: 'system' as const, content: wellFormed(instructions) }] : []
  return {
    model,
    stream: true,
    stream_options: { include_usage: true },
    // Ollama does not read max_completion_tokens.
    max_tokens: request.maxOutputTokens,
    temperature: request.temperature,
    reasoning_effort: request.reasoning,
    ...(tools.length > 0 && { tools: tools.map(toTool) }),
    messages: [...system, ...portableMessages(request, dialect).flatMap(toMessages)],
  }
}
