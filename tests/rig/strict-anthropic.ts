import { toBody } from '../../runtime/src/models/providers/anthropic/body.ts'
import { readEvents } from '../../runtime/src/models/providers/anthropic/events.ts'
import {
  asJson,
  brokenText,
  halves,
  isBlank,
  isObject,
  outputSchemaObjections,
  repeated,
  type StrictProvider,
  schemaObjections,
  sign,
  unmatched,
} from './strict-rules.ts'

const ofType = (type: string, message) => (message?.content ?? []).filter((block) => block.type === type)
const unmarked = ({ cache_control: _, ...block }) => block
const takesBudget = (model: string) => /-4-5/.test(model)

const prefix = ({ tools = [], system = [], messages }) => [
  tools.map(unmarked),
  system.map(unmarked),
  ...messages.flatMap(({ role, content }) => content.map((block) => [role, unmarked(block)])),
]

const signature = (body, place: number, thinking: string) =>
  sign(body.model, prefix({ ...body, messages: body.messages.slice(0, place) }), thinking)

function* blockObjections(block) {
  if (block.type === 'text' && isBlank(block.text))
    yield 'text content blocks must contain non-whitespace text'
  if (block.type === 'image')
    yield* unmatched('media_type', /^image\/(jpeg|png|gif|webp)$/, [block.source.media_type])
  if (block.source && !block.source.data) yield 'a file cannot be empty'
  if (block.type === 'tool_use' && !isObject(block.input)) yield 'tool_use.input must be an object'
  if (block.type !== 'tool_result') return
  if (block.is_error && block.content.length === 0) yield 'content cannot be empty if is_error is true'
  for (const inner of Array.isArray(block.content) ? block.content : []) {
    if (block.is_error && inner.type !== 'text') yield 'all content must be text if is_error is true'
    yield* blockObjections(inner)
  }
}

function* messageObjections(body) {
  const { messages } = body
  if (messages.at(-1)?.role !== 'user') yield 'the conversation must end with a user message'
  for (const [place, { role, content }] of messages.entries()) {
    if (role !== (place % 2 ? 'assistant' : 'user')) yield 'roles must alternate, starting with the user'
    if (content.length === 0) yield 'all messages must have non-empty content'
    if (content.at(-1)?.type === 'thinking') yield 'the final block of a message cannot be thinking'
    for (const block of content) yield* blockObjections(block)
    const asked = ofType('tool_use', messages[place - 1]).map(({ id }) => id)
    const leading = content.slice(0, asked.length).map((block) => block.tool_use_id)
    const isPaired = String(asked.sort()) === String(leading.sort())
    if (!isPaired || ofType('tool_result', { content }).length !== asked.length) {
      yield 'each tool_use needs one tool_result at the start of the next message'
    }
    for (const block of ofType('thinking', { content })) {
      if (block.signature === signature(body, place, block.thinking)) continue
      yield 'Invalid `signature` in `thinking` block. The block is bound to a different conversation.'
    }
  }
}

function* thinkingObjections({ model, thinking, output_config, max_tokens, messages }) {
  if (takesBudget(model) && (thinking?.type === 'adaptive' || output_config?.effort))
    yield 'this model takes a budget'
  if (thinking?.type !== 'enabled') return
  if (!takesBudget(model)) yield '"thinking.type.enabled" is not supported for this model'
  if (thinking.budget_tokens < 1024 || thinking.budget_tokens >= max_tokens)
    yield 'budget_tokens is out of range'
  const start = messages.findLastIndex((m) => m.role === 'user' && ofType('tool_result', m).length === 0)
  const opening = messages[start + 1]?.content[0]
  if (opening && !opening.type.endsWith('thinking'))
    yield 'a final assistant turn must start with a thinking block'
}

export const strictAnthropic: StrictProvider = {
  path: /^\/v1\/messages$/,
  model: 'claude-fable-5-1',
  wire: (request) => asJson(toBody(request)),
  read: readEvents,
  prefix,
  replayed: ({ messages }) => messages.flatMap((message) => ofType('thinking', message)),

  *objections(body) {
    const { tools = [], system = [], messages } = body
    const calls = messages.flatMap((message) => ofType('tool_use', message))
    const blocks = [...tools, ...system, ...messages.flatMap(({ content }) => content)]
    if (!(body.max_tokens >= 1)) yield 'max_tokens is required'
    if ('temperature' in body) yield 'temperature is not permitted'
    if (calls.length > 0 && tools.length === 0) yield 'requests with tool_use blocks must define tools'
    if (blocks.filter((block) => block.cache_control).length > 4)
      yield 'at most 4 blocks may have cache_control'
    yield* unmatched(
      'name',
      /^[\w-]{1,128}$/,
      [...tools, ...calls].map(({ name }) => name),
    )
    yield* unmatched(
      'tool_use.id',
      /^[\w-]+$/,
      calls.map(({ id }) => id),
    )
    yield* repeated(
      'tool_use.id',
      calls.map(({ id }) => id),
    )
    yield* repeated(
      'tool',
      tools.map(({ name }) => name),
    )
    for (const { input_schema } of tools) {
      yield* schemaObjections(input_schema)
      yield* unmatched('property', /^[\w.-]{1,64}$/, Object.keys(input_schema.properties ?? {}))
    }
    for (const block of system) yield* blockObjections(block)
    yield* messageObjections(body)
    yield* thinkingObjections(body)
    if (body.output_config?.format) yield* outputSchemaObjections(body.output_config.format.schema)
    yield* brokenText(body)
  },

  transcript: ({ messages }) =>
    messages.flatMap(({ role, content }) =>
      content.flatMap((block) => {
        if (block.type === 'text') return [{ role, text: block.text }]
        if (block.type === 'tool_use') return [{ role, text: '' }]
        if (block.type !== 'tool_result') return []
        return [
          { role: 'tool', text: Array.isArray(block.content) ? block.content.at(-1).text : block.content },
        ]
      }),
    ),

  events({ reasoning, text, calls = [], finish }, body) {
    const place = body.messages.length
    const blocks: [object, object[]][] = []
    if (reasoning) {
      blocks.push([
        { type: 'thinking', thinking: '', signature: '' },
        [
          ...halves(reasoning).map((thinking) => ({ type: 'thinking_delta', thinking })),
          { type: 'signature_delta', signature: signature(body, place, reasoning) },
        ],
      ])
    }
    if (text)
      blocks.push([{ type: 'text', text: '' }, halves(text).map((text) => ({ type: 'text_delta', text }))])
    for (const [index, [name, input]] of calls.entries()) {
      const fragments = input ? halves(JSON.stringify(input)) : ['']
      blocks.push([
        { type: 'tool_use', id: `toolu_${place}_${index}`, name, input: {} },
        fragments.map((partial_json) => ({ type: 'input_json_delta', partial_json })),
      ])
    }
    const usage = { input_tokens: 40, cache_read_input_tokens: 60, output_tokens: 1 }
    const stop_reason =
      { length: 'max_tokens', refused: 'refusal' }[finish] ?? (calls[0] ? 'tool_use' : 'end_turn')
    return [
      { type: 'message_start', message: { role: 'assistant', content: [], usage } },
      ...blocks.flatMap(([content_block, deltas], index) => [
        { type: 'content_block_start', index, content_block },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ]),
      { type: 'message_delta', delta: { stop_reason }, usage: { input_tokens: null, output_tokens: 20 } },
      { type: 'message_stop' },
    ]
  },

  error(status, message) {
    const type = { 400: 'invalid_request_error', 401: 'authentication_error', 429: 'rate_limit_error' }[
      status
    ]
    return { type: 'error', error: { type: type ?? 'overloaded_error', message } }
  },
  overflow: 'prompt is too long: 210000 tokens > 200000 maximum',
}
