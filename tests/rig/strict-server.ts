/**
 * One server on loopback that speaks every provider's API, and answers 400 to whatever their vendors would. It replies
 * "re: " and the last thing said, unless a test has given it a `script` or another `fallback`.
 */
import { once } from 'node:events'
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text as readText } from 'node:stream/consumers'
import { parseJson } from '../../runtime/src/models/bodies.ts'
import { allTypes, type ProviderType, providerTypes, settingsOf, strict } from './strict-providers.ts'
import type { Answer, Said } from './strict-rules.ts'

const SERVER_SENT_EVENTS = {
  mediaType: 'text/event-stream',
  encode: (event) => `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`,
}

export class StrictCall {
  readonly type: ProviderType
  readonly body
  readonly headers: IncomingHttpHeaders
  readonly response: ServerResponse
  readonly closed: Promise<unknown>
  readonly transcript: Said[]
  /** The user's last message. */
  readonly text: string
  /** The tool results since the assistant last spoke. */
  readonly results: string[]
  /** How many pieces of signed reasoning were sent back. */
  readonly replayed: number
  /** At four bytes each. */
  readonly tokens: number

  constructor(type: ProviderType, body, headers: IncomingHttpHeaders, response: ServerResponse) {
    this.type = type
    this.body = body
    this.headers = headers
    this.response = response
    this.closed = once(response, 'close')
    this.transcript = strict[type].transcript(body)
    this.text = this.transcript.findLast(({ role }) => role === 'user')?.text ?? ''
    this.results = this.transcript
      .slice(this.transcript.findLastIndex(({ role }) => role === 'assistant') + 1)
      .flatMap(({ role, text }) => (role === 'tool' ? [text] : []))
    this.replayed = strict[type].replayed(body).length
    this.tokens = Math.ceil(Buffer.byteLength(JSON.stringify(strict[type].prefix(body))) / 4)
  }

  /** Leaves the stream open. */
  send(...events) {
    const { mediaType, encode } = strict[this.type].stream ?? SERVER_SENT_EVENTS
    if (!this.response.headersSent) this.response.writeHead(200, { 'content-type': mediaType })
    for (const event of events) this.response.write(encode(event))
  }

  eventsOf(answer: Answer) {
    return strict[this.type].events(answer, this.body)
  }

  answer(answer: Answer) {
    this.send(...this.eventsOf(answer))
    this.response.end(this.type === 'openai-compatible' ? 'data: [DONE]\n\n' : '')
  }

  reply(text = `re: ${this.transcript.at(-1).text}`) {
    this.answer({ text })
  }

  /** `error` is a message, or a whole body. */
  refuse(status: number, error: string | object = 'no', headers = {}) {
    this.response.writeHead(status, {
      'content-type': 'application/json',
      ...strict[this.type].errorHeaders?.(status),
      ...headers,
    })
    this.response.end(
      JSON.stringify(typeof error === 'string' ? strict[this.type].error(status, error) : error),
    )
  }

  overflow() {
    this.refuse(400, strict[this.type].overflow)
  }
}

type Script = (call: StrictCall) => unknown

/** A prompt of more than `contextWindow` tokens overflows. With `keep: false`, `calls` holds only the last. */
export async function startStrictServer({ contextWindow = Number.POSITIVE_INFINITY, keep = true } = {}) {
  const calls: StrictCall[] = []
  /** Of every request that was refused as ill-formed. A test expects it to stay empty. */
  const objections: string[] = []
  const scripts = new Map<string, Script>()
  let fallback: Script = (call) => call.reply()
  let lastRequest: IncomingMessage

  const server = createServer(async (request, response) => {
    lastRequest = request
    const type = allTypes.find((each) => strict[each].path.test(request.url))
    const text = await readText(request).catch(() => '')
    const sent = parseJson(text)
    if (!type || !sent) return void response.writeHead(404).end()
    const [, model] = strict[type].path.exec(request.url)
    const body = { model: model && decodeURIComponent(model), ...(sent as object) }
    const gated = strict[type].gate?.(request, body, text)
    if (gated) {
      response.writeHead(gated.status, { 'content-type': 'application/json', ...gated.headers })
      return void response.end(JSON.stringify(gated.json))
    }
    const call = new StrictCall(type, body, request.headers, response)
    if (!keep) calls.length = 0
    calls.push(call)
    const found = [...strict[type].objections(body)]
    objections.push(...found)
    if (found.length > 0) return call.refuse(400, found.join('; '))
    if (call.tokens > contextWindow) return call.overflow()
    const [, script = fallback] = [...scripts].findLast(([text]) => call.text.includes(text)) ?? []
    script(call)
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`

  return {
    baseUrl,
    calls,
    objections,
    /** For a config: one provider of each type, named after it. `strict[type].model` is a model for it. */
    providers: (settings = {}, types = providerTypes) =>
      Object.fromEntries(types.map((type) => [type, settingsOf(type, { baseUrl, ...settings })])),
    /** Even one that a cloud turned away, which is not among the `calls`. */
    lastRequest: () => lastRequest,
    callsWith: (text: string) => calls.filter((call) => call.text.includes(text)),
    /** Answers every call in which the user's last message holds this text. */
    script: (text: string, script: Script) => void scripts.set(text, script),
    fallback(script: Script) {
      fallback = script
    },
    async close() {
      server.closeAllConnections()
      await once(server.close(), 'close')
    },
  }
}

export type StrictServer = Awaited<ReturnType<typeof startStrictServer>>
