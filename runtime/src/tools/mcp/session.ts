/** One session with a server: one process, or one HTTP session. Once lost, it is never used again. */

import { setTimeout as sleep } from 'node:timers/promises'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { SSEClientTransport, SseError } from '@modelcontextprotocol/sdk/client/sse.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js'
import {
  type ClientRequest,
  ElicitRequestSchema,
  ToolListChangedNotificationSchema,
} from '@modelcontextprotocol/sdk/types.js'
import { formatDuration, messageOf } from '@turnkeep/contracts'
import { redact } from '../redaction.ts'
import { type CallOptions, OpenCalls } from './calls.ts'
import { explainOpening, isTimeout, suggestsLostSession, Unauthorised, Undelivered } from './failures.ts'
import { createFetch } from './http.ts'
import { type Contents, readContents } from './listing.ts'
import { type ServerSetup, withToken } from './setup.ts'
import { StdioTransport } from './stdio.ts'
import { withTimeout } from './with-timeout.ts'

const TERMINATE_TIMEOUT_MS = 1000
const DRAIN_POLL_MS = 200

export class Session {
  /** Resolves with the reason once the session can take no more calls. */
  readonly lost: Promise<string>
  isLost = false
  #resolveLost: (reason: string) => void = () => {}
  readonly #setup: ServerSetup
  readonly #onContents: (contents: Contents, token: string | undefined) => Promise<void>
  readonly #posts = new Set<object>()
  readonly #calls = new OpenCalls()
  /** That of the latest use. Over HTTP it goes with each request, so a new one needs no new session. */
  #token: string | undefined
  /** The token with which the tools were last listed. Null while there is no current list. */
  #listedWith: string | undefined | null = null
  /** The SSE transport reports a refused stream without its cause. */
  #lastRefusal: Unauthorised | undefined
  #client: Client | undefined
  #transport: Transport | undefined
  #listing: Promise<void> = Promise.resolve()
  #isListQueued = false
  #checking: Promise<void> | undefined
  #closing: Promise<void> | undefined

  constructor(
    setup: ServerSetup,
    onContents: (contents: Contents, token: string | undefined) => Promise<void>,
  ) {
    this.#setup = setup
    this.#onContents = onContents
    this.lost = new Promise((resolve) => {
      this.#resolveLost = resolve
    })
  }

  isReadyFor(token: string | undefined): boolean {
    return !this.isLost && this.#listedWith === token
  }

  /** Connects and lists the tools. On failure it closes the session, and rejects with `Unauthorised` or `NotOpened`. */
  async open(token: string | undefined): Promise<void> {
    const { config } = this.#setup
    this.#token = token
    const opening = this.#connect().then(() => this.#list())
    const outcome = Promise.race([opening.then(() => null), this.lost]).catch((error: unknown) => error)
    const late = `It was not ready within ${formatDuration(config.connectTimeout)}.`
    const failure = await withTimeout(config.connectTimeout, outcome)
    if (failure === null) return
    const refusal = failure instanceof Unauthorised ? failure : this.#lastRefusal
    const stdio = this.#transport instanceof StdioTransport ? this.#transport : undefined
    await this.close()
    throw refusal ?? explainOpening(failure ?? late, stdio, withToken(this.#setup, token))
  }

  /** Lists the tools again, since another token may reach other tools. Only for a session over HTTP. */
  changeToken(token: string | undefined): Promise<void> {
    this.#token = token
    return this.#list()
  }

  /** Has the server take the request at most once. */
  async call(request: ClientRequest, options: CallOptions): Promise<unknown> {
    const client = this.#client
    if (this.isLost || !client) throw new Undelivered('The session with the server has ended.')
    const send = (): Promise<unknown> => {
      this.#token = options.token
      return this.#calls.send(client, request, options)
    }
    try {
      return await send()
    } catch (error) {
      // A call that started at the same moment had an older token. That refusal must not count against this call's.
      if (error instanceof Unauthorised && error.token !== options.token) return send()
      if (isTimeout(error)) void this.check()
      throw error
    }
  }

  /** Pings the server. The session is lost if the server is gone, has forgotten the session, or hangs while idle. */
  check(): Promise<void> {
    const ping = async (): Promise<void> => {
      try {
        if (!this.isLost) await this.#client?.ping({ timeout: this.#setup.config.connectTimeout })
      } catch (error) {
        if (suggestsLostSession(error)) this.#markLost(error.message)
        else if (isTimeout(error) && this.#calls.size === 0) this.#markLost('It no longer answers.')
      }
    }
    this.#checking ??= ping().finally(() => {
      this.#checking = undefined
    })
    return this.#checking
  }

  /** Closes once no response can still come. A server that takes no new request may still finish those under way. */
  async retire(): Promise<void> {
    let isQuiet = false
    // The last pause lets the SDK read an answer whose bytes have only just arrived.
    while (this.#calls.size > 0 && !isQuiet) {
      isQuiet = this.isLost && this.#posts.size === 0
      await sleep(DRAIN_POLL_MS)
    }
    await this.close()
  }

  close(): Promise<void> {
    const close = async (transport: Transport | undefined): Promise<void> => {
      // If this fails, the server expires the session by itself.
      if (transport instanceof StreamableHTTPClientTransport)
        await withTimeout(TERMINATE_TIMEOUT_MS, transport.terminateSession()).catch(() => {})
      await transport?.close()
    }
    this.#markLost('The session was closed.')
    this.#closing ??= close(this.#transport)
    return this.#closing
  }

  #markLost(reason: string): void {
    this.isLost = true
    this.#resolveLost(redact(reason, withToken(this.#setup, this.#token).secrets))
  }

  async #connect(): Promise<void> {
    const { config } = this.#setup
    if ('command' in config)
      return this.#connectWith(new StdioTransport(withToken(this.#setup, this.#token), config.command))
    const url = new URL(config.url)
    const fetch = createFetch(this.#setup, {
      posts: this.#posts,
      token: () => this.#token,
      onRefusal: (refusal) => {
        if (this.#transport instanceof SSEClientTransport) this.#lastRefusal = refusal
      },
      onMessage: (json, request) => this.#calls.noteOrigin(json, request),
    })
    const options = { requestInit: { headers: config.headers }, fetch }
    if (config.type === 'sse') return this.#connectWith(new SSEClientTransport(url, options))
    try {
      await this.#connectWith(new StreamableHTTPClientTransport(url, options))
    } catch (error) {
      // A server with the older SSE transport answers a POST to its stream with one of these statuses.
      const mayBeLegacy = error instanceof Undelivered && [400, 404, 405].includes(error.status ?? 0)
      if (!mayBeLegacy || this.isLost) throw error
      await this.#connectWith(new SSEClientTransport(url, options)).catch(() => Promise.reject(error))
    }
  }

  async #connectWith(transport: Transport): Promise<void> {
    const { name, config, context } = this.#setup
    // In a session that all share, a question could reach someone whom it is not meant for.
    const capabilities = config.shared ? {} : { elicitation: { form: {} } }
    const client = new Client({ name: 'turnkeep', version: context.version }, { capabilities })
    if (!config.shared)
      client.setRequestHandler(ElicitRequestSchema, ({ params }, { requestId, signal }) =>
        this.#calls.answer(params, requestId, signal),
      )
    this.#transport = transport
    await client.connect(transport, { timeout: config.connectTimeout })
    this.#client = client
    client.onclose = () =>
      this.#markLost(
        (transport instanceof StdioTransport && transport.exitReason) || 'The connection closed.',
      )
    client.onerror = (error) => {
      // The SSE transport would reopen its stream as a new session, without initializing that session.
      if (error instanceof SseError) this.#markLost('Its stream ended.')
      else if (!(error instanceof Unauthorised)) void this.check()
    }
    // The SDK's own handler for this notification reads only the first page of tools.
    client.setNotificationHandler(ToolListChangedNotificationSchema, async () => {
      if (this.#isListQueued) return
      await this.#list().catch((error: unknown) => {
        // The next use brings a fresh token, and lists with it.
        this.#listedWith = null
        if (error instanceof Unauthorised) return
        context.log('warn', 'An MCP server’s tools changed, and could not be listed.', { server: name })
        this.#markLost(messageOf(error))
      })
    })
  }

  /** Lists the tools. Listings run one at a time, so that an older list never replaces a newer one. */
  #list(): Promise<void> {
    const list = async (): Promise<void> => {
      this.#isListQueued = false
      const token = this.#token
      const contents = this.#client && (await readContents(this.#client, this.#setup, token))
      if (!contents || this.isLost) return
      await this.#onContents(contents, token)
      this.#listedWith = token
    }
    this.#isListQueued = true
    this.#listing = this.#listing.then(list, list)
    return this.#listing
  }
}
