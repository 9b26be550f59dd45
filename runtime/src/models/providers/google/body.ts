/** Builds the body of a request to the Gemini API. */
import {
  type Content,
  type GenerateContentConfig,
  type GenerateContentParameters,
  type Part,
  type ThinkingConfig,
  ThinkingLevel,
} from '@google/genai'
import type { ModelRequest, PromptFile } from '@turnkeep/contracts'
import { nativeSchemaOf } from '../../../output/native-schema.ts'
import {
  base64Of,
  type Dialect,
  filesAfter,
  portableMessages,
  type Result,
  wellFormed,
} from '../../portable.ts'
import { type Piece, PLACEHOLDER_SIGNATURE } from '../../replay.ts'
import { portableSchema } from '../../tool-schema.ts'

const dialect: Dialect = {
  callId: /^[\w-]{1,64}$/,
  acceptsFile: ({ mediaType }) => /^(image\/(png|jpeg|webp|heic|heif)|application\/pdf)$/.test(mediaType),
  callsNeedTools: true,
}

/** Models before Gemini 3 need no signatures, think by a budget if at all, and take no file inside a tool result. */
const BEFORE_GEMINI_3 = /gemini-[12]\b/
const THINKING_MODELS = /gemini-(2\.5|[3-9]|\d\d|.*latest)/

const LEVELS = { low: ThinkingLevel.LOW, medium: ThinkingLevel.MEDIUM, high: ThinkingLevel.HIGH }
const BUDGETS = { low: 2000, medium: 8000, high: 24_000 }

const inline = (file: PromptFile): Pick<Part, 'inlineData'> => ({
  inlineData: { mimeType: file.mediaType, data: base64Of(file) },
})

function toModelParts(pieces: Piece[], needsSignature: boolean): Part[] {
  const parts = pieces.flatMap((piece): Part[] => {
    if (piece.type === 'reasoning') return [{ text: '', thought: true, ...piece.providerFields }]
    if (piece.type === 'text') return [{ text: piece.text, ...piece.providerFields }]
    const { id, name, arguments: input } = piece.call
    return [{ functionCall: { id, name, args: JSON.parse(input) }, ...piece.providerFields }]
  })
  const firstCall = parts.find((part) => part.functionCall)
  if (firstCall && needsSignature) firstCall.thoughtSignature ??= PLACEHOLDER_SIGNATURE
  return parts
}

function toResponse({ call, text, isError, files }: Result, withFiles: boolean): Part {
  return {
    functionResponse: {
      id: call.id,
      name: call.name,
      response: isError ? { error: text } : { output: text },
      ...(withFiles && files.length > 0 && { parts: files.map(inline) }),
    },
  }
}

function toContents(request: ModelRequest): Content[] {
  const isRecent = !BEFORE_GEMINI_3.test(request.model)
  const contents: Required<Content>[] = []
  // Consecutive user messages are joined. Tool results also have the role `user`, but must stand alone.
  function addUserMessage({ text, files }: Pick<Result, 'text' | 'files'>): void {
    const parts = [...files.map(inline), { text }]
    const last = contents.at(-1)
    if (last?.role === 'user' && !last.parts[0]?.functionResponse) last.parts.push(...parts)
    else contents.push({ role: 'user', parts })
  }
  for (const entry of portableMessages(request, dialect)) {
    if (entry.role === 'user') addUserMessage(entry)
    else if (entry.role === 'assistant')
      contents.push({ role: 'model', parts: toModelParts(entry.pieces, isRecent) })
    else {
      contents.push({ role: 'user', parts: entry.results.map((result) => toResponse(result, isRecent)) })
      if (!isRecent) filesAfter(entry.results).forEach(addUserMessage)
    }
  }
  return contents
}

/** Thoughts are asked for because they are all that is streamed while a model thinks. */
function thinkingFor({ model, reasoning }: ModelRequest): ThinkingConfig | undefined {
  if (!THINKING_MODELS.test(model) && (!reasoning || BEFORE_GEMINI_3.test(model))) return undefined
  if (!reasoning) return { includeThoughts: true }
  const depth = BEFORE_GEMINI_3.test(model)
    ? { thinkingBudget: BUDGETS[reasoning] }
    : { thinkingLevel: LEVELS[reasoning] }
  return { includeThoughts: true, ...depth }
}

/** Only Gemini 3 and later take a schema beside tools. */
function formatFor({ model, tools, outputSchema }: ModelRequest): GenerateContentConfig {
  if (!outputSchema || !model.includes('gemini-')) return {}
  const responseJsonSchema = nativeSchemaOf(outputSchema)?.schema
  if (tools.length > 0 && (!responseJsonSchema || BEFORE_GEMINI_3.test(model))) return {}
  return { responseMimeType: 'application/json', responseJsonSchema }
}

/** Gemini caches prefixes by itself, so `cacheKey` has no use here. */
export function toBody(request: ModelRequest): GenerateContentParameters {
  const { model, instructions, maxOutputTokens, temperature } = request
  const functionDeclarations = request.tools.map(({ name, description, input }) => ({
    name,
    description,
    parametersJsonSchema: portableSchema(input),
  }))
  return {
    model,
    contents: toContents(request),
    config: {
      ...(instructions.trim() && { systemInstruction: { parts: [{ text: wellFormed(instructions) }] } }),
      ...(functionDeclarations.length > 0 && { tools: [{ functionDeclarations }] }),
      maxOutputTokens,
      temperature,
      thinkingConfig: thinkingFor(request),
      ...formatFor(request),
      // Otherwise the SDK makes more requests by itself, whose cost was not reserved.
      automaticContinuation: false,
    },
  }
}
