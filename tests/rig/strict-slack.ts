/**
 * A strict Slack on loopback: the Web API, Socket Mode and signed requests. It grants the scopes of
 * Turnkeep's manifest and no more. A test plays the people, and can make any call fail.
 */
import { createHmac, randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { buffer } from 'node:stream/consumers'
import { slackManifest } from '@turnkeep/slack'
import { WebSocketServer } from 'ws'
import {
  type Args,
  BOT,
  buttonsOf,
  type Json,
  LISTING_SCOPES,
  refuse,
  SlackError,
  type SlackMessage,
  SlackWorkspace,
  TEAM,
} from './slack-workspace.ts'
import { until } from './until.ts'

export const SLACK_TOKENS = { botToken: 'xoxb-the-bot', appToken: 'xapp-the-app' }
export const SIGNING_SECRET = 'the-signing-secret'

/** `lose` does the work and breaks the connection; `hang` does it and never answers. */
export type Fault = { error: string } | { status: number; retryAfter?: number } | 'lose' | 'hang'

export function signedBySlack(body: string, { secret = SIGNING_SECRET, at = Date.now() } = {}) {
  const timestamp = String(Math.floor(at / 1000))
  const digest = createHmac('sha256', secret).update(`v0:${timestamp}:${body}`).digest('hex')
  return { 'x-slack-request-timestamp': timestamp, 'x-slack-signature': `v0=${digest}` }
}

const ACK_WITHIN_MS = 3000
const CALLS_PER_MINUTE = {
  'conversations.history': 50,
  'conversations.replies': 50,
  'conversations.list': 20,
}
/** A call that arrives this soon after a 429 may have been on its way already. */
const IN_FLIGHT_MS = 500

type Kind = 'events_api' | 'interactive' | 'slash_commands'
type Fields = Partial<Omit<SlackMessage, 'ts' | 'text'>>

export class StrictSlack extends SlackWorkspace {
  readonly calls: { method: string; args: Args; at: number }[] = []
  /** By path. */
  readonly downloads: Record<
    string,
    { type: string; body: string | Buffer; gate?: Promise<unknown> } | { location: string }
  > = {}
  /** The paths that were asked for. */
  readonly downloaded: string[] = []
  /** What was sent to a slash command's `response_url`. */
  readonly lateAnswers: Json[] = []
  /** Each acknowledgement that was late, and each call past a rate limit or before the end of a Retry-After. */
  readonly violations: string[] = []
  /** By method: its calls wait for this. */
  readonly gates: Record<string, Promise<unknown> | undefined> = {}
  readonly #limited = new Map<string, { from: number; until: number }>()
  scopes: string[] = (slackManifest({ name: 'a', command: '/a' }) as Json).oauth_config.scopes.bot
  tokens = { ...SLACK_TOKENS }
  /** With it, events go there as signed requests. */
  requestUrl: string | undefined
  /** The body of each acknowledgement, by its envelope's id. */
  readonly acks = new Map<string, Json>()
  readonly #faults = new Set<(method: string, args: Args) => Fault | undefined>()
  readonly #server = createServer((request, response) => void this.#serve(request, response))
  readonly #sockets = new WebSocketServer({ server: this.#server })

  async start(port = 0) {
    await once(this.#server.listen(port, '127.0.0.1'), 'listening')
    this.url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`
    this.onPost = (message) => void this.deliver(message).catch(() => {})
    this.#sockets.on('connection', (socket) => {
      socket.on('error', () => {})
      socket.on('message', (data) => {
        const { envelope_id, payload } = JSON.parse(String(data))
        this.acks.set(envelope_id, payload)
      })
      socket.send(JSON.stringify({ type: 'hello' }))
    })
    return this
  }

  close = async () => {
    this.dropSockets()
    this.#server.closeAllConnections()
    await once(this.#server.close(), 'close')
  }

  /** A surface's settings for this server. */
  config(settings: object = {}) {
    return {
      type: 'slack',
      ...SLACK_TOKENS,
      signingSecret: SIGNING_SECRET,
      apiUrl: `${this.url}/api/`,
      ...settings,
    }
  }

  get sockets() {
    return [...this.#sockets.clients].filter((socket) => socket.readyState === socket.OPEN)
  }

  connected = () => until('a socket is open', () => this.sockets[0])

  dropSockets() {
    for (const socket of this.#sockets.clients) socket.terminate()
  }

  /** Spoils the next `times` calls that fit. Gives the function that ends it sooner. */
  fail(method: string, fault: Fault, { times = Infinity, when = (_args: Args): unknown => true } = {}) {
    let left = times
    const rule = (called: string, args: Args) =>
      called === method && when(args) && left-- > 0 ? fault : undefined
    this.#faults.add(rule)
    return () => void this.#faults.delete(rule)
  }

  callsOf = (method: string) => this.calls.filter((call) => call.method === method)

  /** The bot's messages in the thread of `message`, or at the top of a channel. */
  postsIn(where: SlackMessage | string) {
    const [channel, thread] =
      typeof where === 'string' ? [where] : [where.channel, where.thread_ts ?? where.ts]
    return this.messages.filter((m) => m.user === BOT.user && m.channel === channel && m.thread_ts === thread)
  }

  /** Blocks hide a message's text. */
  shownIn = (where: SlackMessage | string) =>
    this.postsIn(where).map(({ text, blocks }) => (blocks?.length ? `[blocks] ${text}` : text))

  /** Somebody writes, and no event tells of it. */
  write = (text: string, fields: Fields = {}) => this.add({ channel: 'C1', user: 'UANN', text, ...fields })

  /** Somebody writes, and the app is told. */
  async say(text: string, fields: Fields = {}) {
    const message = this.write(text, fields)
    await this.deliver(message)
    if (text.includes(`<@${BOT.user}>`) && !message.channel.startsWith('D'))
      await this.deliver(message, 'app_mention')
    return message
  }

  mention = (text: string, fields: Fields = {}) => this.say(`<@${BOT.user}> ${text}`, fields)

  /** Its author edits the message, and the app is told. Gives the event. */
  async edit(message: SlackMessage, text: string, fields: Fields = {}) {
    const before = structuredClone(message)
    const seconds = Math.max(Math.ceil(Date.now() / 1000), Number(message.edited?.ts ?? 0) + 1)
    Object.assign(message, { text, edited: { user: message.user, ts: `${seconds}.000000` }, ...fields })
    const event = await this.#tellOfChange(message, before)
    if (text.includes(`<@${BOT.user}>`) && !message.channel.startsWith('D'))
      await this.deliver(message, 'app_mention')
    return event
  }

  /** Slack adds a link's preview, and tells of that as of an edit. */
  unfurl(message: SlackMessage, attachment: object) {
    const before = structuredClone(message)
    message.attachments = [...(message.attachments ?? []), attachment]
    return this.#tellOfChange(message, before)
  }

  /** A message with replies leaves a tombstone. */
  remove(message: SlackMessage) {
    const { channel, ts } = message
    if (this.messages.some(({ thread_ts }) => thread_ts === ts)) {
      const before = structuredClone(message)
      Object.assign(message, { subtype: 'tombstone', user: 'USLACKBOT', text: 'This message was deleted.' })
      return this.#tellOfChange(message, before)
    }
    this.messages.splice(this.messages.indexOf(message), 1)
    return this.#tell(channel, { subtype: 'message_deleted', deleted_ts: ts, previous_message: message })
  }

  #tellOfChange({ channel, reactions: _reactions, ...message }: SlackMessage, before: SlackMessage) {
    return this.#tell(channel, { subtype: 'message_changed', message, previous_message: before })
  }

  async #tell(channel: string, fields: object) {
    const ts = (Date.now() / 1000).toFixed(6)
    const event = structuredClone(this.eventOf({ channel, ts, hidden: true, ...fields } as Json))
    await this.repeat(event, 0)
    return event
  }

  repeat = (event: object, retry = 1) => this.#exchange('events_api', event, retry)

  eventOf({ reactions: _reactions, ...message }: SlackMessage, type = 'message') {
    const kind = type === 'message' && { channel_type: message.channel.startsWith('D') ? 'im' : 'channel' }
    const event = { type, ...message, ...kind }
    return { type: 'event_callback', team_id: TEAM, event_id: `Ev${randomUUID()}`, event }
  }

  deliver = (message: SlackMessage, type = 'message', retry = 0) =>
    this.#exchange('events_api', this.eventOf(message, type), retry)

  press(card: SlackMessage, label: string, user: string) {
    const { action_id, value } = buttonsOf(card.blocks).find((button) => button.text.text === label)
    return this.#exchange('interactive', {
      type: 'block_actions',
      user: { id: user },
      team: { id: TEAM },
      channel: { id: card.channel },
      container: { type: 'message', channel_id: card.channel, message_ts: card.ts },
      message: { ts: card.ts, thread_ts: card.thread_ts },
      actions: [{ type: 'button', action_id, value }],
    })
  }

  slash = (text: string, fields: object = {}) =>
    this.#exchange('slash_commands', {
      command: '/turnkeep',
      text,
      team_id: TEAM,
      user_id: 'UANN',
      channel_id: 'DUANN',
      trigger_id: randomUUID(),
      response_url: `${this.url}/respond`,
      ...fields,
    })

  /** Sends an envelope without waiting, and gives its id. */
  push(type: Kind, payload: object, retry = 0) {
    const id = randomUUID()
    this.sockets.at(-1)?.send(JSON.stringify({ type, envelope_id: id, payload, retry_attempt: retry }))
    return id
  }

  /** Gives the body of the acknowledgement. */
  async #exchange(kind: Kind, payload: Json, retry = 0): Promise<Json> {
    const sentAt = performance.now()
    const answer = await this.#send(kind, payload, retry)
    if (performance.now() - sentAt > ACK_WITHIN_MS) this.violations.push(`a late acknowledgement of ${kind}`)
    return answer
  }

  /** The seconds that the caller must wait, if this call is past a limit. */
  #checkLimit(method: string): number | undefined {
    const now = Date.now()
    const limited = this.#limited.get(method)
    if (limited && now < limited.until) {
      if (now > limited.from + IN_FLIGHT_MS) this.violations.push(`${method} before its Retry-After ended`)
      return Math.ceil((limited.until - now) / 1000)
    }
    const recent = this.callsOf(method).filter(({ at }) => at > now - 59_000)
    if (recent.length <= (CALLS_PER_MINUTE[method] ?? Infinity)) return undefined
    this.violations.push(`${method} past its rate limit`)
    return 30
  }

  async #send(kind: Kind, payload: Json, retry: number): Promise<Json> {
    if (this.requestUrl === undefined) {
      const socket = this.sockets.at(-1)
      const id = this.push(kind, payload, retry)
      await until('it is acknowledged', () => this.acks.has(id) || socket?.readyState !== 1)
      if (!this.acks.has(id)) throw new Error('No socket took the envelope.')
      return this.acks.get(id)
    }
    const form = kind === 'interactive' ? { payload: JSON.stringify(payload) } : payload
    const body = kind === 'events_api' ? JSON.stringify(payload) : String(new URLSearchParams(form))
    const headers = {
      'content-type': kind === 'events_api' ? 'application/json' : 'application/x-www-form-urlencoded',
      ...(retry > 0 && { 'x-slack-retry-num': String(retry) }),
      ...signedBySlack(body),
    }
    const response = await fetch(this.requestUrl, { method: 'POST', headers, body })
    const text = await response.text()
    if (!response.ok) throw new Error(`HTTP ${response.status}: ${text}`)
    return JSON.parse(text || '{}')
  }

  #run(method: string, args: Args, token: string | undefined): object {
    if (method === 'apps.connections.open')
      return token === this.tokens.appToken ? { url: this.url.replace('http', 'ws') } : refuse('invalid_auth')
    if (token !== this.tokens.botToken) refuse('invalid_auth')
    const [own, run] = this.methods[method] ?? refuse('unknown_method')
    const scope = (method === 'users.conversations' && LISTING_SCOPES[args.types]) || own
    return !scope || this.scopes.includes(scope)
      ? run(args)
      : { ok: false, error: 'missing_scope', needed: scope }
  }

  async #serve(request: IncomingMessage, response: ServerResponse) {
    const body = await buffer(request).catch(() => undefined)
    if (!body) return
    const path = request.url ?? ''
    const token = request.headers.authorization?.replace('Bearer ', '')
    const upload = this.uploads.get(path.replace('/upload/', ''))
    if (upload) upload.data = body
    if (upload) return response.end('OK')
    if (path === '/respond') return response.end(String(this.lateAnswers.push(JSON.parse(String(body)))))
    if (!path.startsWith('/api/')) return this.#download(path, token, response)

    const method = path.slice('/api/'.length)
    const args: Args = Object.fromEntries(new URLSearchParams(String(body)))
    for (const key of ['blocks', 'metadata', 'files']) if (key in args) args[key] = JSON.parse(args[key])
    this.calls.push({ method, args, at: Date.now() })
    const retryAfter = this.#checkLimit(method)
    let fault: Fault | undefined = retryAfter ? { status: 429, retryAfter } : undefined
    for (const rule of this.#faults) fault ??= rule(method, args)
    if (
      typeof fault === 'object' &&
      'retryAfter' in fault &&
      Date.now() >= (this.#limited.get(method)?.until ?? 0)
    )
      this.#limited.set(method, { from: Date.now(), until: Date.now() + (fault.retryAfter ?? 0) * 1000 - 20 })
    await this.gates[method]
    if (typeof fault === 'object' && 'status' in fault)
      return response
        .writeHead(fault.status, fault.retryAfter ? { 'retry-after': fault.retryAfter } : {})
        .end()
    let answer: object
    try {
      answer = {
        ok: true,
        ...(typeof fault === 'object' ? refuse(fault.error) : this.#run(method, args, token)),
      }
    } catch (error) {
      if (!(error instanceof SlackError)) throw error
      answer = { ok: false, error: error.message }
    }
    if (fault === 'lose') response.destroy()
    if (typeof fault === 'string') return
    response.writeHead(200, { 'content-type': 'application/json', 'x-oauth-scopes': this.scopes.join(',') })
    return response.end(JSON.stringify(answer))
  }

  async #download(path: string, token: string | undefined, response: ServerResponse) {
    const file = this.downloads[path]
    this.downloaded.push(path)
    if (!file) return response.writeHead(404).end()
    if (token !== this.tokens.botToken || !this.scopes.includes('files:read'))
      return response.writeHead(200, { 'content-type': 'text/html' }).end('<h1>Sign in</h1>')
    if ('location' in file) return response.writeHead(302, file).end()
    await file.gate
    return response.writeHead(200, { 'content-type': file.type }).end(file.body)
  }
}
