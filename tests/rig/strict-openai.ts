import { toBody } from '../../runtime/src/models/providers/openai/body.ts'
import { readEvents } from '../../runtime/src/models/providers/openai/events.ts'
import {
  asJson,
  brokenText,
  halves,
  openAiFormatObjections,
  repeated,
  type StrictProvider,
  schemaObjections,
  sign,
  unmatched,
} from './strict-rules.ts'

const ofType = (type: string, { input }) => input.filter((item) => item.type === type)
const partsOf = (item) => [item.content ?? item.output ?? []].flat()
const textOf = (item) =>
  partsOf(item)
    .map((part) => (typeof part === 'string' ? part : (part.text ?? '')))
    .join('')

/** The items of one response share the number in their ids, and an "r" if it began with reasoning. */
function* itemObjections({ model, input }) {
  const open = new Set()
  const reasoned = new Set()
  for (const [place, item] of input.entries()) {
    const response = item.id?.split('_')[1]
    if (item.type === 'reasoning') {
      reasoned.add(response)
      if (item.encrypted_content !== sign(model, item.id))
        yield `The encrypted content of ${item.id} could not be verified`
      if (!Array.isArray(item.summary)) yield 'a reasoning item needs a summary'
      if (input[place + 1]?.id?.split('_')[1] !== response)
        yield `${item.id} lacks its required following item`
    } else if (response?.endsWith('r') && !reasoned.has(response)) yield `${item.id} lacks its reasoning item`
    if (item.type === 'message' && item.id && !item.phase) yield `${item.id} lost its phase`
    if (item.type === 'function_call') open.add(item.call_id)
    if (item.type === 'function_call_output' && !open.delete(item.call_id))
      yield `No tool call found for ${item.call_id}`
    if (item.role === 'user' && open.size > 0) yield 'a message stands between a call and its output'
    for (const part of partsOf(item)) {
      if (part.type === 'input_image')
        yield* unmatched('image', /^data:image\/(png|jpeg|gif|webp);base64,./, [part.image_url])
      if (part.type === 'input_file')
        yield* unmatched('file', /^data:application\/pdf;base64,./, [part.file_data])
    }
  }
  for (const id of open) yield `No tool output found for function call ${id}`
}

export const strictOpenAi: StrictProvider = {
  path: /^\/v1\/responses$/,
  model: 'gpt-6-sol',
  wire: (request) => asJson(toBody(request)),
  read: readEvents,
  prefix: ({ tools, instructions, input }) => [tools, instructions, ...input],
  replayed: (body) => ofType('reasoning', body),

  *objections(body) {
    const { tools = [] } = body
    const calls = ofType('function_call', body)
    const reasons = !body.model.startsWith('gpt-4')
    if (tools.length > 128) yield 'tools: array too long'
    if (body.store !== false) yield 'the response would be stored'
    if (body.max_output_tokens < 16) yield 'max_output_tokens must be at least 16'
    if (body.prompt_cache_key?.length > 64) yield 'prompt_cache_key is too long'
    if (/^gpt-[56]/.test(body.model) && 'temperature' in body)
      yield 'temperature is not supported with this model'
    if (!reasons && (body.reasoning || body.include)) yield 'reasoning is not supported with this model'
    yield* unmatched(
      'name',
      /^[\w-]{1,64}$/,
      [...tools, ...calls].map(({ name }) => name),
    )
    yield* unmatched(
      'call_id',
      /^.{1,64}$/,
      calls.map(({ call_id }) => call_id),
    )
    yield* repeated(
      'call_id',
      calls.map(({ call_id }) => call_id),
    )
    yield* repeated(
      'item',
      body.input.flatMap(({ id }) => id ?? []),
    )
    for (const { parameters, strict } of tools) {
      if (strict !== false) yield 'a strict schema must require every property'
      yield* schemaObjections(parameters)
    }
    yield* itemObjections(body)
    yield* openAiFormatObjections(body.text?.format, body.input)
    yield* brokenText(body)
  },

  transcript: ({ input }) =>
    input
      .filter(({ type }) => type !== 'reasoning')
      .map((item) => ({
        role: item.role ?? (item.type === 'function_call' ? 'assistant' : 'tool'),
        text: textOf(item),
      })),

  events({ reasoning, text, calls = [], finish }, { model, input, reasoning: asked }) {
    const response = `${input.length}${reasoning ? 'r' : ''}`
    const item = (whole: object, deltaType: string, streamed: string, atFirst = {}) => [
      { type: 'response.output_item.added', item: { ...whole, ...atFirst } },
      ...halves(streamed).map((delta) => ({ type: `response.${deltaType}.delta`, delta })),
      { type: 'response.output_item.done', item: whole },
    ]
    const id = `rs_${response}`
    const thought = { type: 'reasoning', id, summary: [], encrypted_content: sign(model, id) }
    const message = {
      type: 'message',
      id: `msg_${response}`,
      role: 'assistant',
      phase: calls[0] ? 'commentary' : 'final_answer',
      content: [{ type: 'output_text', text }],
    }
    const usage = { input_tokens: 100, input_tokens_details: { cached_tokens: 60 }, output_tokens: 20 }
    const reason = { length: 'max_output_tokens', refused: 'content_filter' }[finish]
    return [
      { type: 'response.created', response: { usage: null } },
      ...(reasoning
        ? item(thought, 'reasoning_summary_text', asked?.summary ? reasoning : '', {
            encrypted_content: 'part',
          })
        : []),
      ...(text ? item(message, 'output_text', text, { content: [] }) : []),
      ...calls.flatMap(([name, input = {}], index) => {
        const ids = { id: `fc_${response}_${index}`, call_id: `call_${response}_${index}` }
        const call = { type: 'function_call', ...ids, name, arguments: JSON.stringify(input) }
        return item(call, 'function_call_arguments', call.arguments, { arguments: '' })
      }),
      reason
        ? { type: 'response.incomplete', response: { usage, incomplete_details: { reason } } }
        : { type: 'response.completed', response: { usage } },
    ]
  },

  error(status, message) {
    const type = { 400: 'invalid_request_error', 429: 'rate_limit_exceeded' }[status] ?? 'server_error'
    return { error: { type, code: type, message } }
  },
  overflow: 'Your input exceeds the context window of this model.',
}
