/** One session with a server: one process, or one HTTP session. Once lost, it is never used again. */

import { setTimeout as sleep } from 'node:timers/promises'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { SSEClientTransport, SseError } from '@modelcontextprotocol/sdk/client/sse.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js'
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js'
import {
  type CallToolRequest,
  ErrorCode,
  McpError,
  ToolListChangedNotificationSchema,
} from '@modelcontextprotocol/sdk/types.js'
import { formatDuration, messageOf } from '@turnkeep/contracts'
import { suggestsLostSession, Undelivered } from './failures.ts'
import { createFetch } from './http.ts'
import { type Listed, listTools } from './listing.ts'
import { Answer } from './results.ts'
import type { Setup } from './setup.ts'
import { StdioTransport } from './stdio.ts'
import { within } from './within.ts'

const GOODBYE_MS = 1000
const DRAIN_POLL_MS = 200

const isTimeout = (error: unknown): boolean =>
  error instanceof McpError && error.code === ErrorCode.RequestTimeout

export class Session {
  /** Gives the reason, when the session can take no more calls. */
  readonly lost: Promise<string>
  isLost = false
  #resolveLost: (reason: string) => void = () => {}
  readonly #setup: Setup
  readonly #onTools: (tools: Listed[]) => void
  readonly #posts = new Set<object>()
  #client: Client | undefined
  #transport: Transport | undefined
  #calls = 0
  #listing: Promise<void> = Promise.resolve()
  #isListQueued = false
  #checking: Promise<void> | undefined
  #closing: Promise<void> | undefined

  constructor(setup: Setup, onTools: (tools: Listed[]) => void) {
    this.#setup = setup
    this.#onTools = onTools
    this.lost = new Promise((resolve) => {
      this.#resolveLost = resolve
    })
  }

  /** Connects and lists the tools. If it cannot, it closes the session and gives the problem. */
  async open(): Promise<string | undefined> {
    const { connectTimeout } = this.#setup.config
    const opening = this.#connect().then(() => this.#list())
    const outcome = Promise.race([opening.then(() => null), this.lost]).catch((error: unknown) => {
      const isLocked = error instanceof Undelivered && error.status === 401
      return `${messageOf(error)}${isLocked ? ' Give a token in "headers": Turnkeep does not sign in by OAuth.' : ''}`
    })
    const problem = await within(connectTimeout, outcome)
    if (problem === null) return undefined
    const stdio = this.#transport instanceof StdioTransport ? this.#transport : undefined
    await this.close()
    const reason =
      problem === undefined
        ? `It was not ready within ${formatDuration(connectTimeout)}.`
        : (stdio?.fate ?? problem)
    return stdio?.lastWords.length ? `${reason} It printed:\n${stdio.lastWords.join('\n')}` : reason
  }

  /** Sends the call once. The SDK's `callTool` would throw over a result's form, when the tool has run. */
  async call(params: CallToolRequest['params'], options: RequestOptions): Promise<Answer> {
    if (this.isLost || !this.#client) throw new Undelivered('The session with the server has ended.')
    this.#calls++
    try {
      return await this.#client.request({ method: 'tools/call', params }, Answer, options)
    } catch (error) {
      if (isTimeout(error)) void this.check()
      throw error
    } finally {
      this.#calls--
    }
  }

  /** Pings, and gives the session up if the server is gone, has forgotten it, or hangs with nothing to do. */
  check(): Promise<void> {
    const ping = async (): Promise<void> => {
      try {
        if (!this.isLost) await this.#client?.ping({ timeout: this.#setup.config.connectTimeout })
      } catch (error) {
        if (suggestsLostSession(error)) this.#lose(error.message)
        else if (isTimeout(error) && this.#calls === 0) this.#lose('It no longer answers.')
      }
    }
    this.#checking ??= ping().finally(() => {
      this.#checking = undefined
    })
    return this.#checking
  }

  /** Closes once no answer can still come. A server that takes no new request may yet finish those it has. */
  async retire(): Promise<void> {
    let isQuiet = false
    // The last pause lets the SDK read an answer whose bytes have only just arrived.
    while (this.#calls > 0 && !isQuiet) {
      isQuiet = this.#posts.size === 0
      await sleep(DRAIN_POLL_MS)
    }
    await this.close()
  }

  close(): Promise<void> {
    const close = async (transport: Transport | undefined): Promise<void> => {
      // A server that does not hear this forgets the session in its own time.
      if (transport instanceof StreamableHTTPClientTransport)
        await within(GOODBYE_MS, transport.terminateSession()).catch(() => {})
      await transport?.close()
    }
    this.#lose('The session was closed.')
    this.#closing ??= close(this.#transport)
    return this.#closing
  }

  #lose(reason: string): void {
    this.isLost = true
    this.#resolveLost(reason)
  }

  async #connect(): Promise<void> {
    const { config } = this.#setup
    if ('command' in config) return this.#connectBy(new StdioTransport(this.#setup, config.command))
    const url = new URL(config.url)
    const options = { requestInit: { headers: config.headers }, fetch: createFetch(this.#posts) }
    if (config.type === 'sse') return this.#connectBy(new SSEClientTransport(url, options))
    try {
      await this.#connectBy(new StreamableHTTPClientTransport(url, options))
    } catch (error) {
      // This is how a server of the older SSE transport takes a POST to its stream.
      const mayBeLegacy = error instanceof Undelivered && [400, 404, 405].includes(error.status ?? 0)
      if (!mayBeLegacy || this.isLost) throw error
      await this.#connectBy(new SSEClientTransport(url, options)).catch(() => Promise.reject(error))
    }
  }

  async #connectBy(transport: Transport): Promise<void> {
    const { name, config, context } = this.#setup
    const client = new Client({ name: 'turnkeep', version: context.version })
    this.#transport = transport
    await client.connect(transport, { timeout: config.connectTimeout })
    this.#client = client
    client.onclose = () =>
      this.#lose((transport instanceof StdioTransport && transport.fate) || 'The connection closed.')
    // The older transport would open its stream again as a new session, without initializing that.
    client.onerror = (error) =>
      error instanceof SseError ? this.#lose('Its stream ended.') : void this.check()
    // The SDK's own handling of this reads only the first page.
    client.setNotificationHandler(ToolListChangedNotificationSchema, async () => {
      if (this.#isListQueued) return
      await this.#list().catch((error: unknown) => {
        context.log('warn', 'An MCP server’s tools changed, and could not be listed.', { server: name })
        this.#lose(messageOf(error))
      })
    })
  }

  /** One at a time, so that an older list never replaces a newer one. */
  #list(): Promise<void> {
    this.#isListQueued = true
    this.#listing = this.#listing.then(async () => {
      this.#isListQueued = false
      const tools = this.#client && (await listTools(this.#client, this.#setup.config.connectTimeout))
      if (tools && !this.isLost) this.#onTools(tools)
    })
    return this.#listing
  }
}
