/** Builds the body of a Chat Completions request. */
import type { ModelRequest, ToolSpec } from '@turnkeep/contracts'
import type OpenAI from 'openai'
import { openAiFormatOf } from '../../../output/native-schema.ts'
import { mapSchemas, portableSchema } from '../../tool-schema.ts'
import { type Message, toMessages } from './messages.ts'
import type { Quirks } from './quirks.ts'

export type Body = Omit<OpenAI.ChatCompletionCreateParamsStreaming, 'messages'> & { messages: Message[] }

type Schema = Record<string, unknown>

const HARD_TO_COMPILE = /^(pattern|format|(min|max)(Length|Items|Contains))$/

/** Moves the constraints that a grammar may fail on into the description. xAI fails on an `enum` with a slash too. */
function withConstraintsInWords(schema: Schema): Schema {
  const isHard = ([keyword, value]: [string, unknown]): boolean =>
    HARD_TO_COMPILE.test(keyword) || (keyword === 'enum' && JSON.stringify(value).includes('/'))
  const entries = Object.entries(schema)
  const moved = entries.filter(isHard).map(([keyword, value]) => `${keyword}: ${JSON.stringify(value)}`)
  if (moved.length === 0) return schema
  const description = `${schema.description ?? ''} (${moved.join(', ')})`.trim()
  return { ...Object.fromEntries(entries.filter((entry) => !isHard(entry))), description }
}

function toTool({ name, description, input }: ToolSpec, quirks: Quirks): OpenAI.ChatCompletionTool {
  const schema = portableSchema(input)
  // `mapSchemas` gives an object for an object.
  const parameters = quirks.has('plainToolSchemas')
    ? (mapSchemas(schema, withConstraintsInWords) as Schema)
    : schema
  return { type: 'function', function: { name, description, parameters } }
}

function effortOf({ reasoning, tools }: ModelRequest, quirks: Quirks): Body['reasoning_effort'] {
  if (quirks.has('noEffort') || quirks.has('noEffortInThisRequest')) return undefined
  if (quirks.has('noEffortWithTools') && tools.length > 0) return 'none'
  return quirks.has('highForMediumEffort') && reasoning === 'medium' ? 'high' : reasoning
}

/** Never beside tools: vLLM and Ollama would force the reply at once, so that the model could call none, and not say so. */
function formatOf({ outputSchema, tools }: ModelRequest, quirks: Quirks): Body['response_format'] {
  const format = tools.length === 0 ? openAiFormatOf(outputSchema) : undefined
  if (format?.type !== 'json_schema') return format
  const { type, ...json_schema } = format
  return quirks.has('jsonWithoutSchema') ? { type: 'json_object' } : { type, json_schema }
}

/** `cacheKey` itself is not sent: these servers cache prefixes without one, and some reject an unknown field. */
export function toBody(request: ModelRequest, quirks: Quirks = new Set()): Body {
  const { model, tools } = request
  const limit = quirks.has('noOutputLimitInThisRequest') ? undefined : request.maxOutputTokens
  return {
    model,
    stream: true,
    stream_options: quirks.has('noStreamOptions') ? undefined : { include_usage: true },
    ...(quirks.has('maxCompletionTokens') ? { max_completion_tokens: limit } : { max_tokens: limit }),
    temperature: quirks.has('noTemperature') ? undefined : request.temperature,
    reasoning_effort: effortOf(request, quirks),
    response_format: formatOf(request, quirks),
    ...(tools.length > 0 && { tools: tools.map((tool) => toTool(tool, quirks)) }),
    messages: toMessages(request, quirks),
  }
}
