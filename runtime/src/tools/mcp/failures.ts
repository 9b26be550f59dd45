/** Tells a call that certainly did nothing from one that may have done something. */

import { ErrorCode, McpError } from '@modelcontextprotocol/sdk/types.js'
import { isToolRefusal, messageOf, ToolRefusal } from '@turnkeep/contracts'
import { LARGEST_RESULT_BYTES } from '../presentation.ts'
import { redact } from '../redaction.ts'

/** Room for the largest result in base64, and for a second copy of it as structured content. */
export const LARGEST_MESSAGE_BYTES = 3 * LARGEST_RESULT_BYTES

/** The message never reached the server's MCP layer. `status` is that of the HTTP answer, if there was one. */
export class Undelivered extends ToolRefusal {
  readonly status: number | undefined

  constructor(message: string, status?: number) {
    super(message, { retryable: status === undefined || [408, 409, 425, 429].includes(status) })
    this.status = status
  }
}

/** The protocol gives 404 for a forgotten session, and many servers give 400. */
export function suggestsLostSession(error: unknown): error is Undelivered {
  return error instanceof Undelivered && [undefined, 400, 404].includes(error.status)
}

const BEFORE_THE_TOOL = [
  ErrorCode.ParseError,
  ErrorCode.InvalidRequest,
  ErrorCode.MethodNotFound,
  ErrorCode.InvalidParams,
]

/** Servers that are built on the official SDK report a bad result as bad parameters, after the tool has run. */
export function isAboutResult(message: string): boolean {
  return /^(MCP error -32602: )+(Output validation error|Invalid tools\/call result)/.test(message)
}

/** The error as the pipeline must read it. */
export function failureOf(error: unknown, secrets: readonly string[]): Error {
  const message = redact(messageOf(error), secrets)
  if (isToolRefusal(error)) return new ToolRefusal(message, { retryable: error.retryable })
  const isRefused =
    error instanceof McpError && BEFORE_THE_TOOL.includes(error.code) && !isAboutResult(message)
  return isRefused ? new ToolRefusal(message) : new Error(message)
}
