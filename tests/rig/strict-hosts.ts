/**
 * The hosts of the Chat Completions API, each as a server on loopback whose address does not give it away. On top of
 * the rules in `strict-compatible.ts`, each refuses what its documentation and its users' reports say that it refuses,
 * in its own words, and streams in its own way.
 */
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'
import { strictCompatible } from './strict-compatible.ts'
import { type Answer, halves, sign } from './strict-rules.ts'

interface Refusal {
  /** 200 for an error that comes as the stream's first event. */
  status?: number
  body: object
}

interface StrictHost {
  /** The value of the provider's `host` setting, if there is one for it. */
  setting?: string
  model: string
  refusals?(body): Iterable<Refusal>
  /** The deltas that carry the reasoning and the text. */
  deltas(answer: Answer, body, callIds: string[]): object[]
  callId?(place: string): string
  /** More fields for a response's first call. */
  firstCall?(body): object
  /** The reasoning that an assistant's message brings back. */
  replayed(message): unknown
  /** The last chunk. It always means 100 tokens in and 20 out. */
  usage?: object
}

const SKIP = 'skip_thought_signature_validator'

const invalid = (message: string, status = 400): Refusal => ({
  status,
  body: { error: { message, type: 'invalid_request_error' } },
})
const replies = ({ messages }) => messages.filter(({ role }) => role === 'assistant')
const inField =
  (field: string) =>
  ({ reasoning = '', text = '' }: Answer) => [
    ...halves(reasoning).map((piece) => ({ [field]: piece })),
    ...halves(text).map((content) => ({ content })),
  ]
const inThrees = (text: string) => (text.match(/.{1,3}/gs) ?? []).map((content) => ({ content }))
const hasKeyword = ({ tools = [] }, keyword: string) =>
  tools.some((tool) => JSON.stringify(tool.function.parameters).includes(`"${keyword}":`))
const partsOf = ({ content }) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content)

/** A signature is good only after the instructions, tools and messages that it was given after. */
const signatureAt = ({ tools, messages }, place: number) =>
  sign(
    tools,
    messages.slice(0, place).map((message) => [message.role, partsOf(message).map(({ text }) => text)]),
  )

const fromUpstream = (raw: string): Refusal => ({
  body: { error: { code: 400, message: 'Provider returned error', metadata: { raw } } },
})

function* mistralTemplateErrors({ messages }) {
  for (const [place, { role, tool_call_id: id }] of messages.entries()) {
    if (id && !/^[A-Za-z0-9]{9}$/.test(id))
      yield `Tool call id was ${id} but must be a-z, A-Z, 0-9, with a length of 9.`
    if (role === 'user' && messages[place - 1]?.role === 'tool')
      yield "Unexpected role 'user' after role 'tool'"
  }
}

export const strictHosts = {
  'OpenRouter with Gemini': {
    setting: 'openrouter',
    model: 'google/gemini-3.8-flash',
    callId: (place) => `tool_weather_in_a_city_${place}_0123456789abcdefghij`,
    *refusals(body) {
      const preamble = 'Gemini models require OpenRouter reasoning details to be preserved in each request.'
      for (const [place, { tool_calls, reasoning_details = [] }] of body.messages.entries()) {
        if (!tool_calls) continue
        const { data } = reasoning_details.find(({ id }) => id === tool_calls[0].id) ?? {}
        if (!data)
          yield fromUpstream(`${preamble} Upstream error: a call is missing a \`thought_signature\`.`)
        else if (data !== SKIP && data !== signatureAt(body, place))
          yield fromUpstream(`${preamble} Upstream error: Corrupted thought signature.`)
      }
    },
    deltas({ reasoning = '', text = '' }, body, [id]) {
      const shared = { format: 'google-gemini-v1', index: 0 }
      const data = signatureAt(body, body.messages.length)
      return [
        ...halves(reasoning).map((text) => ({
          reasoning: text,
          reasoning_details: [{ type: 'reasoning.text', text, ...shared }],
        })),
        ...halves(text).map((content) => ({ content })),
        { reasoning_details: [{ type: 'reasoning.encrypted', id, data, ...shared }] },
      ]
    },
    replayed: (message) => message.reasoning_details?.find(({ text }) => text)?.text,
  },

  'OpenRouter with Claude': {
    setting: 'openrouter',
    model: 'anthropic/claude-haiku-4.5',
    *refusals(body) {
      for (const [place, { reasoning_details = [] }] of body.messages.entries()) {
        if (
          reasoning_details.some(({ text, signature }) => signature !== sign(text, signatureAt(body, place)))
        )
          yield fromUpstream('Invalid `signature` in `thinking` block')
      }
      const opening = body.messages[body.messages.findLastIndex(({ role }) => role === 'user') + 1]
      if (body.reasoning_effort && opening && !opening.reasoning_details)
        yield fromUpstream('Expected `thinking` or `redacted_thinking`, but found `tool_use`.')
      if (body.messages.flatMap(partsOf).filter((part) => part.cache_control).length > 4)
        yield fromUpstream('A maximum of 4 blocks with cache_control may be provided.')
    },
    deltas({ reasoning = '', text = '' }, body) {
      const shared = { type: 'reasoning.text', format: 'anthropic-claude-v1', index: 0 }
      const signature = sign(reasoning, signatureAt(body, body.messages.length))
      return [
        ...halves(reasoning).map((text) => ({ reasoning: text, reasoning_details: [{ ...shared, text }] })),
        { reasoning_details: [{ ...shared, signature }] },
        ...halves(text).map((content) => ({ content })),
      ]
    },
    replayed: (message) => message.reasoning_details?.[0].text,
  },

  'Gemini’s compatible API': {
    model: 'gemini-3.8-flash',
    *refusals(body) {
      for (const [place, { tool_calls }] of body.messages.entries()) {
        const signature = tool_calls?.[0].extra_content?.google.thought_signature
        if (tool_calls && !signature)
          yield {
            body: [invalid('Function call is missing a thought_signature in functionCall parts.').body],
          }
        if (signature && signature !== SKIP && signature !== signatureAt(body, place))
          yield { body: [invalid('Corrupted thought signature.').body] }
      }
    },
    deltas: ({ text = '' }) => inThrees(text),
    firstCall: (body) => ({
      extra_content: { google: { thought_signature: signatureAt(body, body.messages.length) } },
    }),
    replayed: ({ tool_calls }) => tool_calls?.[0].extra_content.google.thought_signature.replace(SKIP, ''),
    usage: { usage: { prompt_tokens: 100, completion_tokens: 5, total_tokens: 120 } },
  },

  DeepSeek: {
    setting: 'deepseek',
    model: 'deepseek-v4-pro',
    *refusals(body) {
      if (
        replies(body).some(({ tool_calls }) => tool_calls) &&
        replies(body).some((m) => !m.reasoning_content)
      )
        yield invalid('The `reasoning_content` in the thinking mode must be passed back to the API.')
      if (body.response_format?.type === 'json_schema')
        yield invalid('This response_format type is unavailable now')
      if (body.max_tokens > 393_216)
        yield invalid('Invalid max_tokens value, the valid range of max_tokens is [1, 393216]')
    },
    deltas: inField('reasoning_content'),
    replayed: (message) => message.reasoning_content?.trim(),
  },

  Mistral: {
    setting: 'mistral',
    model: 'mistral-medium-latest',
    callId: (place) => place.replace(/\D/g, 'x').padStart(9, 'A'),
    *refusals(body) {
      const fields = [body, ...body.messages].flatMap(Object.keys)
      for (const field of fields.filter((name) =>
        /^(stream_options|max_completion|reasoning(_content)?$)/.test(name),
      )) {
        const detail = [
          { type: 'extra_forbidden', loc: ['body', field], msg: 'Extra inputs are not permitted' },
        ]
        yield { status: 422, body: { object: 'error', message: { detail }, type: 'invalid_request_error' } }
      }
      const errors = [...mistralTemplateErrors(body)]
      if (![undefined, 'none', 'high'].includes(body.reasoning_effort))
        errors.push(
          `reasoning_effort='${body.reasoning_effort}' is not supported. Must be one of 'none', 'high'`,
        )
      for (const message of errors) yield { body: { object: 'error', message } }
    },
    deltas: ({ reasoning = '', text = '' }) => [
      ...halves(reasoning).map((text) => ({
        content: [{ type: 'thinking', thinking: [{ type: 'text', text }] }],
      })),
      ...halves(text).map((text, place) => ({ content: place === 0 ? [{ type: 'text', text }] : text })),
    ],
    replayed: (message) => partsOf(message)[0].thinking?.[0].text,
  },

  Groq: {
    setting: 'groq',
    model: 'qwen/qwen3-32b',
    *refusals(body) {
      if (replies(body).some((message) => 'reasoning_content' in message))
        yield invalid("'messages.2' : property 'reasoning_content' is unsupported")
      if (![undefined, 'none', 'default'].includes(body.reasoning_effort))
        yield invalid('`reasoning_effort` must be one of `none` or `default`')
      if (body.response_format && body.tools)
        yield invalid('json mode cannot be combined with tool/function calling')
      if (body.response_format?.type === 'json_schema')
        yield invalid('This model does not support response format `json_schema`.')
    },
    deltas: ({ reasoning, text = '' }) => inThrees(`<think>\n${reasoning}\n</think>\n\n${text}`),
    replayed: ({ content }) => /^<think>\n(.*)\n<\/think>/.exec(content)?.[1],
    usage: { x_groq: { usage: { prompt_tokens: 100, completion_tokens: 20 } } },
  },

  xAI: {
    setting: 'xai',
    model: 'grok-4.20-reasoning',
    *refusals(body) {
      const error = `Model ${body.model} does not support parameter reasoningEffort.`
      if (body.reasoning_effort) yield { body: { code: 'invalid-argument', error } }
      if (hasKeyword(body, 'maxLength')) yield invalid('Invalid arguments passed to the model.', 200)
    },
    deltas: inField('reasoning_content'),
    replayed: (message) => message.reasoning_content,
    usage: { usage: { prompt_tokens: 100, completion_tokens: 5, total_tokens: 120 } },
  },

  Ollama: {
    setting: 'ollama',
    model: 'gpt-oss:20b',
    deltas: inField('reasoning'),
    replayed: (message) => message.reasoning,
  },

  'vLLM with no reasoning parser': {
    setting: 'vllm',
    model: 'Qwen/Qwen3-30B-A3B-Thinking-2507',
    deltas: ({ reasoning, text = '' }) => inThrees(`${reasoning}\n</think>\n\n${text}`),
    replayed: ({ content }) => /^<think>(.*)\n<\/think>/.exec(content)?.[1],
  },

  'vLLM with Mistral’s template': {
    setting: 'mistral',
    model: 'local-model',
    *refusals(body) {
      for (const message of mistralTemplateErrors(body)) yield invalid(message)
    },
    deltas: inField('reasoning'),
    replayed: (message) => message.reasoning,
  },

  'llama.cpp': {
    setting: 'llama.cpp',
    model: 'gemma.gguf',
    *refusals(body) {
      if (hasKeyword(body, 'pattern'))
        yield invalid("JSON schema conversion failed:\nPattern must start with '^' and end with '$'")
      if (
        body.messages.some(({ role }, place) => role === 'user' && body.messages[place - 1]?.role === 'user')
      )
        yield invalid('Conversation roles must alternate user/assistant/user/assistant/...', 500)
    },
    deltas: inField('reasoning_content'),
    replayed: (message) => message.reasoning_content,
  },
} satisfies Record<string, StrictHost>

export type HostName = keyof typeof strictHosts

function chunksOf(host: StrictHost, answer: Answer, body) {
  const { calls = [] } = answer
  const ids = calls.map((_, index) => {
    const place = `${body.messages.length}-${index}`
    return host.callId?.(place) ?? `call_${place}`
  })
  const callDeltas = calls.map(([name, input = {}], index) => {
    const call = { index, id: ids[index], function: { name, arguments: JSON.stringify(input) } }
    return { tool_calls: [{ ...call, ...(index === 0 && host.firstCall?.(body)) }] }
  })
  return [
    ...[...host.deltas(answer, body, ids), ...callDeltas].map((delta) => ({ choices: [{ delta }] })),
    { choices: [{ delta: {}, finish_reason: calls[0] ? 'tool_calls' : 'stop' }] },
    { choices: [], ...(host.usage ?? { usage: { prompt_tokens: 100, completion_tokens: 20 } }) },
  ]
}

/** `answer` gives the model's response to each request that the host accepts. */
export async function startStrictHost(name: HostName, answer: (body) => Answer) {
  const host: StrictHost = strictHosts[name]
  const accepted = []
  const refused: Refusal[] = []
  const server = createServer(async (request, response) => {
    if (request.url !== '/v1/chat/completions') return void response.writeHead(404).end()
    const body = await json(request)
    const common = [...strictCompatible.objections(body)].map((objection) => invalid(objection))
    const [refusal] = [...common, ...(host.refusals?.(body) ?? [])]
    if (refusal) refused.push(refusal)
    else accepted.push(body)
    if (refusal && refusal.status !== 200)
      return void response.writeHead(refusal.status ?? 400).end(JSON.stringify(refusal.body))
    const chunks = refusal ? [refusal.body] : chunksOf(host, answer(body), body)
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    response.end(`${chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join('')}data: [DONE]\n\n`)
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  return {
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    accepted,
    refused,
    /** The reasoning that the last accepted request sent back with its calls. */
    replayed: () =>
      replies(accepted.at(-1))
        .filter(({ tool_calls }) => tool_calls)
        .map(host.replayed)
        .filter(Boolean),
    close: () => void server.close().closeAllConnections(),
  }
}
