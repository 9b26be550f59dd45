import { createHash } from 'node:crypto'
import type { ModelRequest, PromptFile, ToolSpec } from '@turnkeep/contracts'
import type { Responses } from 'openai/resources/responses/responses'
import {
  type Content,
  type Dialect,
  dataUrlOf,
  type Entry,
  isCommonFile,
  isPdf,
  portable,
  wellFormed,
} from '../../portable.ts'
import type { Piece } from '../../replay.ts'
import { portableSchema } from '../../tool-schema.ts'

const dialect: Dialect = { callId: /^[\w-]{1,64}$/, carries: isCommonFile, callsNeedTools: false }

const REASONS = /^(o\d|gpt-([5-9]|\d\d)(?!.*-chat))/
const CANNOT_REASON = /^(chatgpt|gpt-[34]|gpt-.*-chat)/
const FEWEST_OUTPUT_TOKENS = 16

type Part = Responses.ResponseInputText | Responses.ResponseInputImage | Responses.ResponseInputFile

function toPart(file: PromptFile): Part {
  return isPdf(file)
    ? { type: 'input_file', filename: wellFormed(file.name), file_data: dataUrlOf(file) }
    : { type: 'input_image', detail: 'auto', image_url: dataUrlOf(file) }
}

function toContent({ text, files }: Content): string | Part[] {
  return files.length === 0 ? text : [{ type: 'input_text', text }, ...files.map(toPart)]
}

/** A seal holds its item's id, and a message's phase or the encrypted reasoning. */
function toItem(piece: Piece): Responses.ResponseInputItem {
  const id = String(piece.seal?.id)
  if (piece.type === 'reasoning') return { type: 'reasoning', id, summary: [], ...piece.seal }
  if (piece.type === 'call') {
    const { id: call_id, ...call } = piece.call
    return { type: 'function_call', call_id, ...call, ...piece.seal }
  }
  if (!piece.seal) return { role: 'assistant', content: piece.text }
  const content = [{ type: 'output_text' as const, text: piece.text, annotations: [] }]
  return { type: 'message', role: 'assistant', id, status: 'completed', content, ...piece.seal }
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
  const reasons = REASONS.test(model) || (reasoning !== undefined && !CANNOT_REASON.test(model))
  return {
    model,
    stream: true,
    store: false,
    ...(reasons
      ? {
          include: ['reasoning.encrypted_content'],
          reasoning: { effort: reasoning, ...(summaries && { summary: 'auto' }) },
        }
      : { temperature: request.temperature }),
    max_output_tokens: maxOutputTokens && Math.max(maxOutputTokens, FEWEST_OUTPUT_TOKENS),
    // A key holds at most 64 characters.
    ...(cacheKey && { prompt_cache_key: createHash('sha256').update(cacheKey).digest('hex') }),
    ...(tools.length > 0 && { tools: tools.map(toTool) }),
    ...(instructions.trim() && { instructions: wellFormed(instructions) }),
    input: portable(request, dialect).flatMap(toItems),
  }
}
