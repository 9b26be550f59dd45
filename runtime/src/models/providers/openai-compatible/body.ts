/** Builds the body of a Chat Completions request. */
import type { ModelRequest, PromptFile, ToolSpec } from '@turnkeep/contracts'
import type OpenAI from 'openai'
import {
  type Content,
  type Dialect,
  dataUrlOf,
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
  let content = ''
  const calls: OpenAI.ChatCompletionMessageToolCall[] = []
  for (const piece of pieces) {
    if (piece.type === 'text') content += piece.text
    if (piece.type !== 'call') continue
    const { id, name, arguments: input } = piece.call
    calls.push({ id, type: 'function', function: { name, arguments: input } })
  }
  const message: OpenAI.ChatCompletionAssistantMessageParam = { role: 'assistant', content }
  if (calls.length > 0) message.tool_calls = calls
  const reasoning = pieces.find(({ type }) => type === 'reasoning')
  return reasoning ? { ...reasoning.providerFields, ...message } : message
}

function toMessages(request: ModelRequest): OpenAI.ChatCompletionMessageParam[] {
  const messages: OpenAI.ChatCompletionMessageParam[] = []
  if (request.instructions.trim())
    messages.push({ role: 'system', content: wellFormed(request.instructions) })
  for (const entry of portableMessages(request, dialect)) {
    if (entry.role === 'user') messages.push(fromUser(entry))
    else if (entry.role === 'assistant') messages.push(fromAssistant(entry.pieces))
    else {
      for (const { call, text } of entry.results)
        messages.push({ role: 'tool', tool_call_id: call.id, content: text })
      messages.push(...filesAfter(entry.results).map(fromUser))
    }
  }
  return messages
}

function toTool({ name, description, input }: ToolSpec): OpenAI.ChatCompletionTool {
  return { type: 'function', function: { name, description, parameters: portableSchema(input) } }
}

/** `cacheKey` is not sent: these servers cache prefixes by themselves, and some reject an unknown field. */
export function toBody(request: ModelRequest): OpenAI.ChatCompletionCreateParamsStreaming {
  const { model, tools } = request
  return {
    model,
    stream: true,
    stream_options: { include_usage: true },
    // Ollama does not read max_completion_tokens.
    max_tokens: request.maxOutputTokens,
    temperature: request.temperature,
    reasoning_effort: request.reasoning,
    ...(tools.length > 0 && { tools: tools.map(toTool) }),
    messages: toMessages(request),
  }
}
