/** Builds the body of a request to the Responses API. */
import { createHash } from 'node:crypto'
import type { ModelRequest, PromptFile, ToolSpec } from '@turnkeep/contracts'
import type { Responses } from 'openai/resources/responses/responses'
import { openAiFormatOf } from '../../../output/native-schema.ts'
import {
  type Content,
  type Dialect,
  dataUrlOf,
  type Entry,
  isCommonFile,
  isPdf,
  portableMessages,
  wellFormed,
} from '../../portable.ts'
import type { Piece } from '../../replay.ts'
import { portableSchema } from '../../tool-schema.ts'

const dialect: Dialect = { callId: /^[\w-]{1,64}$/, acceptsFile: isCommonFile, callsNeedTools: false }

const REASONING_MODELS = /^(o\d|gpt-([5-9]|\d\d)(?!.*-chat))/
const NON_REASONING_MODELS = /^(chatgpt|gpt-[34]|gpt-.*-chat)/
const MIN_OUTPUT_TOKENS = 16

type Part = Responses.ResponseInputText | Responses.ResponseInputImage | Responses.ResponseInputFile

function toPart(file: PromptFile): Part {
  return isPdf(file)
    ? { type: 'input_file', filename: wellFormed(file.name), file_data: dataUrlOf(file) }
    : { type: 'input_image', detail: 'auto', image_url: dataUrlOf(file) }
}

function toContent({ text, files }: Content): string | Part[] {
  return files.length === 0 ? text : [{ type: 'input_text', text }, ...files.map(toPart)]
}

/** `providerFields` has the item's id, and a message's phase or the encrypted reasoning. */
function toItem(piece: Piece): Responses.ResponseInputItem {
  const id = String(piece.providerFields?.id)
  if (piece.type === 'reasoning') return { type: 'reasoning', id, summary: [], ...piece.providerFields }
  if (piece.type === 'call') {
    const { id: call_id, ...call } = piece.call
    return { type: 'function_call', call_id, ...call, ...piece.providerFields }
  }
  if (!piece.providerFields) return { role: 'assistant', content: piece.text }
  const content = [{ type: 'output_text' as const, text: piece.text, annotations: [] }]
  return { type: 'message', role: 'assistant', id, status: 'completed', content, ...piece.providerFields }
}

function toItems(entry: Entry): Responses.ResponseInputItem[] {
  if (entry.role === 'user') return [{ role: 'user', content: toContent(entry) }]
  if (entry.role === 'assistant') return entry.pieces.map(toItem)
  return entry.results.map((result) => ({
    type: 'function_call_output',
    call_id: result.call.id,
    output: toContent(result),
  }))
}

/** Strict mode would make every optional argument required. */
function toTool({ name, description, input }: ToolSpec): Responses.FunctionTool {
  return { type: 'function', name, description, parameters: portableSchema(input), strict: false }
}

/** Summaries are asked for because they are all that is streamed while a model reasons. */
export function toBody(
  request: ModelRequest,
  { summaries } = { summaries: true },
): Responses.ResponseCreateParamsStreaming {
  const { model, instructions, tools, reasoning, maxOutputTokens, cacheKey } = request
  const usesReasoning =
    REASONING_MODELS.test(model) || (reasoning !== undefined && !NON_REASONING_MODELS.test(model))
  const format = openAiFormatOf(request.outputSchema)
  return {
    model,
    stream: true,
    store: false,
    ...(usesReasoning
      ? {
          include: ['reasoning.encrypted_content'],
          reasoning: { effort: reasoning, ...(summaries && { summary: 'auto' }) },
        }
      : { temperature: request.temperature }),
    max_output_tokens: maxOutputTokens && Math.max(maxOutputTokens, MIN_OUTPUT_TOKENS),
    // The API takes a key of at most 64 characters.
    ...(cacheKey && { prompt_cache_key: createHash('sha256').update(cacheKey).digest('hex') }),
    ...(format && { text: { format } }),
    ...(tools.length > 0 && { tools: tools.map(toTool) }),
    ...(instructions.trim() && { instructions: wellFormed(instructions) }),
    input: portableMessages(request, dialect).flatMap(toItems),
  }
}
