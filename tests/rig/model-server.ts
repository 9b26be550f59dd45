/**
 * An OpenAI-compatible server on loopback. It answers "re: " and the messages that have no reply yet, unless
 * a test has asked to `hold` the call or to `script` it.
 */

import { once } from 'node:events'
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'
import { withoutAdditions } from '../../runtime/src/context/wording.ts'
import { until } from './until.ts'

export interface WireMessage {
  role: string
  content: string
  tool_call_id?: string
  tool_calls?: { id: string; function: { name: string; arguments: string } }[]
}

export interface WireBody {
  model: string
  max_tokens?: number
  messages: WireMessage[]
  tools?: { function: { name: string; description: string; parameters: Record<string, unknown> } }[]
}

let lastCallId = 0

export class ModelCall {
  /** The text of the user messages since the last reply. */
  readonly unanswered: string[]
  /** The tool results since the last call of a tool. */
  readonly results: string[]
  /** Resolves when the connection has closed, from either side. */
  readonly closed: Promise<unknown>
  /** The request without what Turnkeep puts before a user's text, such as the time. */
  readonly body: WireBody
  /** The request as it came. */
  readonly raw: WireBody
  readonly headers: IncomingHttpHeaders
  readonly response: ServerResponse

  constructor(raw: WireBody, headers: IncomingHttpHeaders, response: ServerResponse) {
    const plain = (message: WireMessage) =>
      message.role === 'user' && typeof message.content === 'string'
        ? { ...message, content: withoutAdditions(message.content) }
        : message
    const body = { ...raw, messages: raw.messages.map(plain) }
    this.raw = raw
    this.body = body
    this.headers = headers
    this.response = response
    this.closed = once(response, 'close')
    const since = (test: (message: WireMessage) => boolean, role: string) =>
      body.messages
        .slice(body.messages.findLastIndex(test) + 1)
        .filter((message) => message.role === role)
        .map((message) => message.content)
    this.unanswered = since((message) => message.role === 'assistant' && !message.tool_calls, 'user').map(
      (text) => text.replace?.(/^\[From ".*"\]\n/, '') ?? text,
    )
    this.results = since((message) => message.role === 'assistant', 'tool')
  }

  send(chunk: object) {
    if (!this.response.headersSent) this.response.writeHead(200, { 'content-type': 'text/event-stream' })
    this.response.write(`data: ${JSON.stringify(chunk)}\n\n`)
  }

  delta(delta: object) {
    this.send({ choices: [{ index: 0, delta }] })
  }

  say(content: string) {
    this.delta({ content })
  }

  finish(reason = 'stop') {
    this.send({ choices: [{ index: 0, delta: {}, finish_reason: reason }] })
    this.send({ choices: [], usage: { prompt_tokens: 11, completion_tokens: 7, total_tokens: 18 } })
    this.response.end('data: [DONE]\n\n')
  }

  reply(text = `re: ${this.unanswered.join(' + ')}`) {
    this.say(text)
    this.finish()
  }

  /** Each call is a name and its arguments: an object, or the raw text. */
  callTools(...calls: [string, (object | string)?][]) {
    for (const [index, [name, input = {}]] of calls.entries()) {
      const text = typeof input === 'string' ? input : JSON.stringify(input)
      this.delta({ tool_calls: [{ index, id: `call_${++lastCallId}`, function: { name, arguments: text } }] })
    }
    this.finish('tool_calls')
  }

  refuse(status: number, error: object = { message: 'no' }, headers = {}) {
    this.response.writeHead(status, { 'content-type': 'application/json', ...headers })
    this.response.end(JSON.stringify({ error }))
  }
}

/** A chat message's own words, without what it quotes. */
export const withoutQuoted = (text: string) =>
  text.replace?.(/^.*\n\[End of what is quoted\.[^\n]*\n(\[From "[^\n]*"\]\n)?/s, '') ?? text

export const isSummary = ({ body }: ModelCall) =>
  /^You keep the running summary/.test(body.messages[0]?.content ?? '')

export async function startModelServer() {
  const calls: ModelCall[] = []
  const scripts = new Map<string, (call: ModelCall) => void>()
  const echo = (call: ModelCall) => call.reply()
  let otherwise = echo
  let summariser = (call: ModelCall) => call.reply('A summary.')
  const server = createServer(async (request, response) => {
    if (request.method === 'GET') return void response.end(JSON.stringify({ data: [{ id: 'test-model' }] }))
    const body = await json(request).catch(() => undefined)
    if (!body) return
    const call = new ModelCall(body as WireBody, request.headers, response)
    calls.push(call)
    const script = call.unanswered.map((text) => scripts.get(withoutQuoted(text))).find(Boolean)
    if (isSummary(call)) summariser(call)
    else if (script) script(call)
    else otherwise(call)
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')

  /** Answers every call that has this exact message among its unanswered ones. */
  const script = (text: string, answer: (call: ModelCall) => void) => void scripts.set(text, answer)

  return {
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    calls,
    callsWith: (text: string) => calls.filter((call) => call.unanswered.includes(text)),
    script,
    /** Answers the calls that no script takes. With nothing, it is back to the echo. */
    otherwise(answer = echo) {
      otherwise = answer
    },
    /** Answers the side calls of compaction. */
    summariseWith(answer: (call: ModelCall) => void) {
      summariser = answer
    },
    /** Leaves those calls open. `next()` gives each to the test in turn. */
    hold(text: string) {
      const held: ModelCall[] = []
      script(text, (call) => held.push(call))
      return { next: () => until(`the model is asked "${text}"`, () => held.shift()) }
    },
    async close() {
      server.closeAllConnections()
      await once(server.close(), 'close')
    },
  }
}

export type ModelServer = Awaited<ReturnType<typeof startModelServer>>
