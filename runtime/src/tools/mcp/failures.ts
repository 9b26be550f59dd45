/** Classifies a failed MCP call: it either certainly did nothing, or may have done something. */

import { ErrorCode, LATEST_PROTOCOL_VERSION, McpError } from '@modelcontextprotocol/sdk/types.js'
import { isToolRefusal, messageOf, ToolRefusal } from '@turnkeep/contracts'
import { CredentialRefused } from '../credentials.ts'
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

/** A server with `auth` has refused `token`, or wants one. */
export class Unauthorised extends CredentialRefused {
  readonly #token: string | undefined

  constructor(token: string | undefined, scopes: string[] | undefined) {
    super(scopes)
    this.#token = token
  }

  /** The field is private, so that no dump of the error shows it. */
  get token(): string | undefined {
    return this.#token
  }
}

/** No session came about. The message is for operators, and has its secrets masked. */
export class NotOpened extends Error {
  /** The server was there and turned the session down, as one does that was given no credential. */
  readonly mayWantCredential: boolean

  constructor(message: string, mayWantCredential: boolean) {
    super(message)
    this.mayWantCredential = mayWantCredential
  }
}

export const isTimeout = (error: unknown): boolean =>
  error instanceof McpError && error.code === ErrorCode.RequestTimeout

/** The error code for an unsupported revision, and the SDK's words for a server that answers with one. */
const OTHER_REVISION = /-32022\b|protocol version is not supported/
const NEWER_ONLY = `It speaks none of the revisions of MCP that Turnkeep does, of which the newest is ${LATEST_PROTOCOL_VERSION}. Have it accept that revision too, or run a version of it that does.`
const ADD_AUTH =
  'It wants a credential. Add auth: { type: oauth } to sign in, auth: { type: token } for a token that people paste, or a valid token in "headers".'

/** `child` is the server's process, if it has one. */
export function explainOpening(
  failure: unknown,
  child: { exitReason: string | undefined; lastOutput: string[] } | undefined,
  { secrets }: { secrets: readonly string[] },
): NotOpened {
  const message = messageOf(failure)
  if (OTHER_REVISION.test(message)) return new NotOpened(redact(`${NEWER_ONLY} ${message}`, secrets), false)
  const status = failure instanceof Undelivered ? failure.status : undefined
  const advice = status === 401 ? ` ${ADD_AUTH}` : ''
  const printed = child?.lastOutput.length ? ` It printed:\n${child.lastOutput.join('\n')}` : ''
  const wasTurnedDown =
    child?.exitReason !== undefined ||
    [400, 401, 403].includes(status ?? 0) ||
    (failure instanceof McpError && !isTimeout(failure))
  return new NotOpened(redact(`${child?.exitReason ?? message}${advice}${printed}`, secrets), wasTurnedDown)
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
  if (error instanceof Unauthorised) return new CredentialRefused(error.scopes)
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
