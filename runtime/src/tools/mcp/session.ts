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
import { z } from 'zod'
import { suggestsLostSession, Undelivered } from './failures.ts'
import { createFetch } from './http.ts'
import { type ListedTool, listTools } from './listing.ts'
import type { ServerSetup } from './setup.ts'
import { StdioTransport } from './stdio.ts'
import { withTimeout } from './with-timeout.ts'

const TERMINATE_TIMEOUT_MS = 1000
const DRAIN_POLL_MS = 200

const isTimeout = (error: unknown): boolean =>
  error instanceof McpError && error.code === ErrorCode.RequestTimeout

export class Session {
  /** Resolves with the reason once the session can take no more calls. */
  readonly lost: Promise<string>
  isLost = false
  #resolveLost: (reason: string) => void = () => {}
  readonly #setup: ServerSetup
  readonly #onTools: (tools: ListedTool[]) => Promise<void>
  readonly #posts = new Set<object>()
  #client: Client | undefined
  #transport: Transport | undefined
  #calls = 0
  #listing: Promise<void> = Promise.resolve()
  #isListQueued = false
  #checking: Promise<void> | undefined
  #closing: Promise<void> | undefined

  constructor(setup: ServerSetup, onTools: (tools: ListedTool[]) => Promise<void>) {
    this.#setup = setup
    this.#onTools = onTools
    this.lost = new Promise((resolve) => {
      this.#resolveLost = resolve
    })
  }

  /** Connects and lists the tools. On failure it closes the session and returns the problem. */
  async open(): Promise<string | undefined> {
    const { connectTimeout } = this.#setup.config
    const opening = this.#connect().then(() => this.#list())
    const outcome = Promise.race([opening.then(() => null), this.lost]).catch((error: unknown) => {
      const isUnauthorized = error instanceof Undelivered && error.status === 401
      return `${messageOf(error)}${isUnauthorized ? ' Give a token in "headers": Turnkeep does not sign in by OAuth.' : ''}`
    })
    const problem = await withTimeout(connectTimeout, outcome)
    if (problem === null) return undefined
    const stdio = this.#transport instanceof StdioTransport ? this.#transport : undefined
    await this.close()
    const reason =
      problem === undefined
        ? `It was not ready within ${formatDuration(connectTimeout)}.`
        : (stdio?.exitReason ?? problem)
    return stdio?.lastOutput.length ? `${reason} It printed:\n${stdio.lastOutput.join('\n')}` : reason
  }

  /**
   * Sends the call once. The SDK's `callTool` is avoided: it throws on a malformed result, although the tool has run.
   */
  async call(params: CallToolRequest['params'], options: RequestOptions): Promise<unknown> {
    if (this.isLost || !this.#client) throw new Undelivered('The session with the server has ended.')
    this.#calls++
    try {
      return await this.#client.request({ method: 'tools/call', params }, z.unknown(), options)
    } catch (error) {
      if (isTimeout(error)) void this.check()
      throw error
    } finally {
      this.#calls--
    }
  }

  /** Pings the server. The session is lost if the server is gone, has forgotten the session, or hangs while idle. */
  check(): Promise<void> {
    const ping = async (): Promise<void> => {
      try {
        if (!this.isLost) await this.#client?.ping({ timeout: this.#setup.config.connectTimeout })
      } catch (error) {
        if (suggestsLostSession(error)) this.#markLost(error.message)
        else if (isTimeout(error) && this.#calls === 0) this.#markLost('It no longer answers.')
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
    while (this.#calls > 0 && !isQuiet) {
      isQuiet = this.#posts.size === 0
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
    this.#resolveLost(reason)
  }

  async #connect(): Promise<void> {
    const { config } = this.#setup
    if ('command' in config) return this.#connectWith(new StdioTransport(this.#setup, config.command))
    const url = new URL(config.url)
    const options = {
      requestInit: { headers: config.headers },
      fetch: createFetch(this.#setup.name, this.#posts),
    }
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
    const client = new Client({ name: 'turnkeep', version: context.version })
    this.#transport = transport
    await client.connect(transport, { timeout: config.connectTimeout })
    this.#client = client
    client.onclose = () =>
      this.#markLost(
        (transport instanceof StdioTransport && transport.exitReason) || 'The connection closed.',
      )
    // The SSE transport would reopen its stream as a new session, without initializing that session.
    client.onerror = (error) =>
      error instanceof SseError ? this.#markLost('Its stream ended.') : void this.check()
    // The SDK's own handler for this notification reads only the first page of tools.
    client.setNotificationHandler(ToolListChangedNotificationSchema, async () => {
      if (this.#isListQueued) return
      await this.#list().catch((error: unknown) => {
        context.log('warn', 'An MCP server’s tools changed, and could not be listed.', { server: name })
        this.#markLost(messageOf(error))
      })
    })
  }

  /** Lists the tools. Listings run one at a time, so that an older list never replaces a newer one. */
  #list(): Promise<void> {
    this.#isListQueued = true
    this.#listing = this.#listing.then(async () => {
      this.#isListQueued = false
      const tools = this.#client && (await listTools(this.#client, this.#setup.config.connectTimeout))
      if (tools && !this.isLost) await this.#onTools(tools)
    })
    return this.#listing
  }
}
