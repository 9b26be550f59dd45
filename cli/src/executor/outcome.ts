import type { ExecutorCall, ExecutorOutcome, Tool } from '@turnkeep/contracts'
import { tryOnce } from '@turnkeep/gateway'

/** Room for the request's other fields. */
const MARGIN_BYTES = 1000
/** JSON needs at most this many bytes for one character. */
const MAX_BYTES_PER_CHAR = 6

async function run(
  tool: Tool | undefined,
  { input, context }: ExecutorCall,
  signal: AbortSignal,
): Promise<ExecutorOutcome> {
  if (!tool) return { kind: 'refused', reason: 'It does not offer this tool, so nothing ran.' }
  const tried = await tryOnce(tool, input, { ...context, callbackUrl: null }, signal)
  if (tried.kind === 'pending') return { kind: 'broke', reason: 'The tool gave no result.' }
  if (tried.kind !== 'answered') return tried
  const { text, isError, files } = tried.result
  const encoded = files?.map((file) => ({ ...file, data: Buffer.from(file.data).toString('base64') }))
  return { kind: 'answered', text, isError, files: encoded }
}

/**
 * Truncates an outcome to `bytes`. The server would close the socket on a larger frame, and a call that worked would
 * end as unknown.
 */
function truncateOutcome(bytes: number, outcome: ExecutorOutcome): ExecutorOutcome {
  if (Buffer.byteLength(JSON.stringify(outcome)) + MARGIN_BYTES <= bytes) return outcome
  const cut = (text: string): string =>
    `${text.slice(0, (bytes - MARGIN_BYTES) / MAX_BYTES_PER_CHAR)}\n\n[The rest, and any files, were past the ${bytes} bytes that an executor can send.]`
  return outcome.kind === 'answered'
    ? { ...outcome, text: cut(outcome.text), files: [] }
    : { ...outcome, reason: cut(outcome.reason) }
}

/** Runs a call, and returns the outcome to report. */
export async function outcomeOf(
  tool: Tool | undefined,
  call: ExecutorCall,
  signal: AbortSignal,
  maxRequestBytes: number,
): Promise<ExecutorOutcome> {
  return truncateOutcome(maxRequestBytes, await run(tool, call, signal))
}
