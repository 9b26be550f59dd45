/**
 * The `fetch` for the MCP SDK. Unlike Node's, it reports whether a request could have arrived, and has no time limit.
 */

import { setMaxListeners } from 'node:events'
import type { IncomingMessage } from 'node:http'
import type { FetchLike } from '@modelcontextprotocol/sdk/shared/transport.js'
import { messageOf } from '@turnkeep/contracts'
import { addCredential, CredentialRefused, throwIfCredentialRefused } from '../credentials.ts'
import { writeExactNumbers } from '../exact-numbers.ts'
import { reasonOfFailure, sendOnce } from '../send-once.ts'
import { errorResponse, MAX_MESSAGE_BYTES, TOO_LARGE, Unauthorised, Undelivered } from './failures.ts'
import { screenMessage } from './messages.ts'
import { screenedBody } from './screened-body.ts'
import type { ServerSetup } from './setup.ts'

const MAX_ERROR_BODY_BYTES = 1000
const BODYLESS_STATUSES = [204, 205, 304]

function send(
  url: URL,
  headers: Record<string, string>,
  { method, body, signal }: RequestInit,
): Promise<IncomingMessage> {
  // One signal serves all of a session's requests.
  if (signal) setMaxListeners(0, signal)
  return sendOnce(url, {
    method,
    headers: { 'user-agent': 'turnkeep', ...headers },
    body: typeof body === 'string' ? writeExactNumbers(body) : (body ?? undefined),
    signal: signal ?? undefined,
    failure: (hadConnected, error) =>
      hadConnected
        ? new Error(`The connection broke before the server had answered (${reasonOfFailure(error)}).`)
        : new Undelivered(`The server could not be reached (${reasonOfFailure(error)}).`),
  })
}

function bodyOf(message: IncomingMessage, limit: number): ReadableStream<Uint8Array> {
  const chunks = message[Symbol.asyncIterator]()
  let size = 0
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await chunks.next()
      if (done) return controller.close()
      size += value.length
      if (size > limit) message.destroy(new Error(TOO_LARGE))
      controller.enqueue(value)
    },
    cancel: () => void message.destroy(),
  })
}

async function failureOf(status: number, message: IncomingMessage): Promise<Error> {
  const text = await new Response(bodyOf(message, MAX_ERROR_BODY_BYTES)).text().catch(() => '')
  const description =
    `The server answered HTTP ${status}. ${text.length > MAX_ERROR_BODY_BYTES ? '' : text}`.trim()
  return status < 500 || status === 501 ? new Undelivered(description, status) : new Error(description)
}

function refusalIn(
  { statusCode = 0, headers }: IncomingMessage,
  token: string | undefined,
): Unauthorised | undefined {
  try {
    return void throwIfCredentialRefused(statusCode, headers['www-authenticate'])
  } catch (error) {
    if (error instanceof CredentialRefused) return new Unauthorised(token, error.scopes)
    throw error
  }
}

export interface HttpSession {
  /** Each POST is in here for as long as its response may still come, and so is each message that is being screened. */
  posts: Set<object>
  token(): string | undefined
  onRefusal(refusal: Unauthorised): void
  /** For each message in the response to a POST, with that POST's body. */
  onMessage(json: string, request: string): void
}

export function createFetch({ name: server, config }: ServerSetup, session: HttpSession): FetchLike {
  const { posts } = session
  const { auth } = config
  const origin = 'url' in config && new URL(config.url).origin
  async function screen(json: string, request: RequestInit): Promise<string> {
    if (typeof request.body === 'string') session.onMessage(json, request.body)
    const screening = screenMessage(server, json).catch((error: unknown) => {
      // The SDK leaves a request waiting when its stream breaks, so the request gets an error in place of its answer.
      const { id } = typeof request.body === 'string' ? JSON.parse(request.body) : {}
      if (id === undefined) throw error
      return errorResponse(id, messageOf(error))
    })
    posts.add(screening)
    return screening.finally(() => posts.delete(screening))
  }
  return async (url, init = {}) => {
    const isPost = init.method === 'POST'
    if (isPost) posts.add(init)
    const [target, sent, token] = [
      new URL(url),
      Object.fromEntries(new Headers(init.headers)),
      session.token(),
    ]
    if (auth && token && target.origin === origin) addCredential(auth, token, target, sent)
    const message = await send(target, sent, init).catch((error: unknown) => {
      posts.delete(init)
      throw error
    })
    message.once('close', () => posts.delete(init))
    const { statusCode: status = 0, statusMessage: statusText, headersDistinct } = message
    const refusal = auth && refusalIn(message, token)
    if (refusal) {
      message.destroy()
      session.onRefusal(refusal)
      throw refusal
    }
    if (isPost && status >= 400) throw await failureOf(status, message)
    const headers = Object.entries(headersDistinct).map(([name, values = []]) => [name, values.join(', ')])
    const limit = isPost ? MAX_MESSAGE_BYTES : Number.POSITIVE_INFINITY
    const isEmpty = BODYLESS_STATUSES.includes(status)
    if (isEmpty) message.resume()
    const body = isEmpty
      ? null
      : screenedBody(bodyOf(message, limit), message.headers['content-type'] ?? '', (json) =>
          screen(json, init),
        )
    return new Response(body, { status, statusText, headers })
  }
}
