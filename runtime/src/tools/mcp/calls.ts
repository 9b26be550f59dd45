/** A session's open calls. A server's question is put to the person behind a call only if it is certain which call. */
import type { Client } from '@modelcontextprotocol/sdk/client/index.js'
import {
  type ClientRequest,
  type ElicitRequest,
  type ElicitResult,
  ErrorCode,
  McpError,
  type RequestId,
} from '@modelcontextprotocol/sdk/types.js'
import { z } from 'zod'
import { parseJson } from '../../models/bodies.ts'
import { MAX_SMALL_MESSAGE_CHARS } from './messages.ts'

/** The longest time that a timer takes. The SDK's own time-out cannot pause for a question. */
const NEVER_MS = 2 ** 31 - 1
const MAX_OPEN_QUESTIONS = 20

export interface CallOptions {
  actionId: string
  token: string | undefined
  signal: AbortSignal
  /** Progress restarts it, and it does not run while a person is being asked. */
  timeout: number
  onProgress(progress: number): void
  /** `signal` aborts if the server withdraws its question, or the call ends. */
  elicit(params: ElicitRequest['params'], signal: AbortSignal): Promise<ElicitResult>
}

interface OpenCall {
  options: CallOptions
  timer: NodeJS.Timeout
  ended: AbortController
  isAsking: boolean
  /** The last question that came in the HTTP response to this call. */
  questionId?: RequestId
}

export class OpenCalls {
  readonly #open = new Set<OpenCall>()
  /** A call that was given up may still run on the server, and ask. */
  #hasAbandoned = false

  get size(): number {
    return this.#open.size
  }

  /** The SDK's `callTool` is avoided: it throws on a malformed result, although the tool has run. */
  async send(client: Client, request: ClientRequest, options: CallOptions): Promise<unknown> {
    options.signal.throwIfAborted()
    const stop = new AbortController()
    const onAbort = (): void => stop.abort(options.signal.reason)
    const timer = setTimeout(() => {
      if (!call.isAsking) stop.abort(new McpError(ErrorCode.RequestTimeout, 'Request timed out'))
    }, options.timeout)
    const call: OpenCall = { options, timer, ended: new AbortController(), isAsking: false }
    function onprogress({ progress }: { progress: number }): void {
      timer.refresh()
      options.onProgress(progress)
    }
    options.signal.addEventListener('abort', onAbort)
    this.#open.add(call)
    try {
      return await client.request(request, z.unknown(), {
        signal: stop.signal,
        timeout: NEVER_MS,
        onprogress,
      })
    } finally {
      this.#hasAbandoned ||= stop.signal.aborted
      this.#open.delete(call)
      clearTimeout(timer)
      call.ended.abort()
      options.signal.removeEventListener('abort', onAbort)
    }
  }

  /** Takes each message in the response to an HTTP request, and the body of that request. */
  noteOrigin(json: string, request: string): void {
    if (json.length > MAX_SMALL_MESSAGE_CHARS || !json.includes('elicitation')) return
    const { method, id } = Object(parseJson(json))
    if (method !== 'elicitation/create') return
    const actionId = JSON.parse(request).params?._meta?.['turnkeep/context']?.actionId
    for (const call of this.#open) if (call.options.actionId === actionId) call.questionId = id
  }

  async answer(
    params: ElicitRequest['params'],
    id: RequestId,
    withdrawn: AbortSignal,
  ): Promise<ElicitResult> {
    const open = [...this.#open]
    const only = open.length === 1 && !this.#hasAbandoned ? open[0] : undefined
    const call = open.find(({ questionId }) => questionId === id) ?? only
    if (!call || call.isAsking || open.filter(({ isAsking }) => isAsking).length >= MAX_OPEN_QUESTIONS)
      return { action: 'decline' }
    call.isAsking = true
    try {
      return await call.options.elicit(params, AbortSignal.any([withdrawn, call.ended.signal]))
    } finally {
      call.isAsking = false
      if (this.#open.has(call)) call.timer.refresh()
    }
  }
}
