/** Presents a result that came from outside. Its size and its sensitive fields set the cost, so this is a task. */
import { type ActionOutcome, messageOf, type ToolResult } from '@turnkeep/contracts'
import type { Ending } from '../host.ts'
import { runTask } from '../pool/pool.ts'
import type { TaskOwner } from '../pool/shares.ts'
import { type PresentOptions, present } from './presentation.ts'

const DEADLINE_MS = 60_000
/** With no sensitive fields the cost follows the size, so a result up to this size needs no deadline. */
const MAX_PLAIN_SIZE = 32_768

/** Never rejects. A result that could not be masked is withheld, and the action keeps its outcome. */
export async function presentWithinDeadline(
  status: ActionOutcome,
  { text, files = [] }: ToolResult,
  options: PresentOptions,
  owner: TaskOwner,
): Promise<Ending> {
  const size = files.reduce(
    (sum, { data }) => sum + data.length,
    text.length + JSON.stringify(options.input).length,
  )
  if (options.sensitive.length === 0 && size <= MAX_PLAIN_SIZE)
    return present(status, { text, files }, options)
  try {
    const input = { status, result: { text, files }, options }
    return await runTask('presentResult', input, { owner, deadlineMs: DEADLINE_MS, size })
  } catch (error) {
    const why = `Its secrets could not be masked, because ${messageOf(error)}.`
    return { status, text: `The call’s outcome is "${status}", but its result was not kept. ${why}` }
  }
}
