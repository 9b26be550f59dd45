import { toBody } from '../../runtime/src/models/providers/openai-compatible/body.ts'
import { readChunks } from '../../runtime/src/models/providers/openai-compatible/chunks.ts'
import {
  asJson,
  brokenText,
  halves,
  isBlank,
  openAiFormatObjections,
  repeated,
  type StrictProvider,
  schemaObjections,
  unmatched,
} from './strict-rules.ts'

const textOf = ({ content }) =>
  Array.isArray(content) ? content.find(({ type }) => type === 'text')?.text : content

function* messageObjections(messages) {
  const open = new Set()
  if (messages[0]?.role !== 'user') yield 'the first message must be the user’s'
  if (messages.at(-1)?.role === 'assistant') yield 'the last message must not be the assistant’s'
  for (const message of messages) {
    const { role, content, tool_calls, tool_call_id } = message
    if (role === 'system') yield 'a system message must come first'
    if (role !== 'tool' && open.size > 0) yield 'tool_calls must be followed by a tool message for each'
    if (role === 'tool' && !open.delete(tool_call_id)) yield 'a tool message must answer a preceding call'
    if (isBlank(textOf(message)) && !tool_calls?.length) yield 'a message must not be empty'
    for (const { id } of tool_calls ?? []) open.add(id)
    for (const part of Array.isArray(content) ? content : []) {
      if (role !== 'user' && (part.image_url || part.file)) yield 'only a user message may hold files'
      if (part.image_url)
        yield* unmatched('image', /^data:image\/(png|jpeg|gif|webp);base64,./, [part.image_url.url])
      if (part.file) yield* unmatched('file', /^data:application\/pdf;base64,./, [part.file.file_data])
    }
  }
  if (open.size > 0) yield 'a call has no tool message'
}

export const strictCompatible: StrictProvider = {
  path: /^\/v1\/chat\/completions$/,
  model: 'qwen3',
  wire: (request) => asJson(toBody(request)),
  read: readChunks,
  prefix: ({ tools, messages }) => [tools, ...messages],
  replayed: ({ messages }) => messages.flatMap((message) => message.reasoning_content ?? []),

  *objections(body) {
    const { tools = [], messages } = body
    const calls = messages.flatMap((message) => message.tool_calls ?? [])
    if (body.tools?.length === 0) yield 'tools must not be empty'
    yield* unmatched(
      'name',
      /^[\w-]{1,64}$/,
      [...tools, ...calls].map((each) => each.function.name),
    )
    yield* unmatched(
      'id',
      /^.{1,40}$/,
      calls.map(({ id }) => id),
    )
    yield* repeated(
      'id',
      calls.map(({ id }) => id),
    )
    for (const tool of tools) yield* schemaObjections(tool.function.parameters)
    yield* messageObjections(messages.slice(messages[0]?.role === 'system' ? 1 : 0))
    const format = body.response_format
    yield* openAiFormatObjections(format && { type: format.type, ...format.json_schema }, messages)
    yield* brokenText(body)
  },

  transcript: ({ messages }) =>
    messages
      .filter(({ role }) => role !== 'system')
      .map((message) => ({ role: message.role, text: textOf(message) })),

  events({ reasoning = '', text = '', calls = [], finish }, { messages }) {
    const chunk = (delta: object, finish_reason?: string) => ({
      choices: [{ index: 0, delta, finish_reason }],
    })
    const usage = { prompt_tokens: 100, prompt_tokens_details: { cached_tokens: 60 }, completion_tokens: 20 }
    return [
      ...halves(reasoning).map((reasoning_content) => chunk({ reasoning_content })),
      ...halves(text).map((content) => chunk({ content })),
      ...calls.flatMap(([name, input = {}], index) => [
        chunk({
          tool_calls: [{ index, id: `functions.call:${messages.length}.${index}`, function: { name } }],
        }),
        ...halves(JSON.stringify(input)).map((part) =>
          chunk({ tool_calls: [{ index, function: { arguments: part } }] }),
        ),
      ]),
      chunk(
        {},
        { length: 'length', refused: 'content_filter' }[finish] ?? (calls[0] ? 'tool_calls' : 'stop'),
      ),
      { choices: [], usage },
    ]
  },

  error: (code, message) => ({ error: { code, message } }),
  overflow: 'This model’s maximum context length is 8000 tokens.',
}
