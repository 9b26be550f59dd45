/** Classifies a failed MCP call: it either certainly did nothing, or may have done something. */

import { ErrorCode, McpError } from '@modelcontextprotocol/sdk/types.js'
import { isToolRefusal, messageOf, ToolRefusal } from '@turnkeep/contracts'
import { MAX_RESULT_BYTES } from '../presentation.ts'
import { redact } from '../redaction.ts'

/** Room for the largest result in base64, and for a second copy of it as structured content. */
export const MAX_MESSAGE_BYTES = 3 * MAX_RESULT_BYTES
export const TOO_LARGE = 'The server sent a message that is too large.'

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

const CODES_BEFORE_TOOL_RUNS = [
  ErrorCode.ParseError,
  ErrorCode.InvalidRequest,
  ErrorCode.MethodNotFound,
  ErrorCode.InvalidParams,
]

/** Servers that are built on the official SDK report a bad result as bad parameters, after the tool has run. */
export function isInvalidResultError(message: string): boolean {
  return /^(MCP error -32602: )+(Output validation error|Invalid tools\/call result)/.test(message)
}

/** Redacts the error. The result is a `ToolRefusal` only if the tool certainly did not run. */
export function failureOf(error: unknown, secrets: readonly string[]): Error {
  const message = redact(messageOf(error), secrets)
  if (isToolRefusal(error)) return new ToolRefusal(message, { retryable: error.retryable })
  const isRefused =
    error instanceof McpError && CODES_BEFORE_TOOL_RUNS.includes(error.code) && !isInvalidResultError(message)
  return isRefused ? new ToolRefusal(message) : new Error(message)
}

/** A JSON-RPC response that takes the place of one that cannot be read. Its code leaves open whether the tool ran. */
export function errorResponse(id: string | number, message: string): string {
  return JSON.stringify({ jsonrpc: '2.0', id, error: { code: ErrorCode.InternalError, message } })
}
