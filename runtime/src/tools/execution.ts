/** Runs a tool once, and reports whether it may have had its effect. */
import {
  formatDuration,
  isToolRefusal,
  type Tool,
  type ToolContext,
  type ToolInput,
  type ToolResult,
} from '@turnkeep/contracts'
import { CredentialRefused } from './credentials.ts'

export const DEFAULT_TIMEOUT_MS = 120_000

export type Try =
  | { kind: 'answered'; result: ToolResult }
  | { kind: 'pending' }
  /** The tool certainly had no effect. */
  | { kind: 'refused'; reason: string; retryable: boolean; ofCredential?: CredentialRefused }
  /** The tool threw or timed out, and may have had its effect. */
  | { kind: 'broke'; reason: string }

/** Describes a thrown object as JSON, so that its sensitive fields can be masked. */
function describeObject(thrown: object | null): string {
  try {
    return JSON.stringify(thrown)
  } catch {
    return 'The tool threw something that is no error.'
  }
}

function reasonOf(error: unknown): string {
  if (!(error instanceof Error)) return typeof error === 'object' ? describeObject(error) : String(error)
  return error.cause instanceof Error ? `${error.message} (${error.cause.message})` : error.message
}

/** Never rejects, and ends at the time-out even if the tool ignores its signal. */
export async function tryOnce(
  tool: Tool,
  input: ToolInput,
  context: Omit<ToolContext, 'signal'>,
  cancel: AbortSignal,
): Promise<Try> {
  if (cancel.aborted)
    return { kind: 'refused', reason: 'The turn ended before the tool started.', retryable: false }
  const timeout = tool.timeout ?? DEFAULT_TIMEOUT_MS
  const controller = new AbortController()
  const onCancel = (): void => controller.abort(new Error('The turn was cancelled.'))
  if (!tool.finishesAfterCancel) cancel.addEventListener('abort', onCancel)
  let timer: NodeJS.Timeout | undefined
  let isAsking = false
  const { ask: askPerson } = context
  const ask: ToolContext['ask'] =
    askPerson &&
    (async (question) => {
      // The turn's attempt ends when it parks on the question, and the call must outlive it.
      cancel.removeEventListener('abort', onCancel)
      isAsking = true
      return askPerson(question).finally(() => {
        isAsking = false
        timer?.refresh()
      })
    })
  const timedOut = new Promise<never>((_, reject) => {
    timer = setTimeout(() => {
      if (isAsking) return
      const error = new Error(`No result came within ${formatDuration(timeout)}.`)
      reject(error)
      controller.abort(error)
    }, timeout)
  })
  try {
    const result = await Promise.race([
      timedOut,
      tool.run(input, { ...context, ...(ask && { ask }), signal: controller.signal }),
    ])
    return result === 'pending' ? { kind: 'pending' } : { kind: 'answered', result }
  } catch (error) {
    if (error instanceof CredentialRefused)
      return { kind: 'refused', reason: error.message, retryable: false, ofCredential: error }
    if (isToolRefusal(error)) return { kind: 'refused', reason: error.message, retryable: error.retryable }
    return { kind: 'broke', reason: reasonOf(error) }
  } finally {
    clearTimeout(timer)
    timer = undefined
    cancel.removeEventListener('abort', onCancel)
  }
}

/** A tool that enforces its own deadline gets this much more time to report a partial result before it is abandoned. */
export const DEADLINE_GRACE_MS = 10_000
