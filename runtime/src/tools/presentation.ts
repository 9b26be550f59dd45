/** The last stage of every tool result, wherever it arrives: redact secrets, then cut it to size. */
import { isUtf8 } from 'node:buffer'
import type { ActionOutcome, AgentConfig, ToolFile, ToolInput, ToolResult } from '@turnkeep/contracts'
import type { Ending } from '../host.ts'
import { maskFields, redact, withMoreSecrets } from './redaction.ts'

/** The limit for one result's text, and again for all its files together. */
export const MAX_RESULT_BYTES = 16_777_216
const MAX_FILES = 20
/** The name of the artifact with the full text of a result that was cut. */
export const OVERFLOW_FILE = 'result.txt'

/** Characters of one result that go into the prompt: about a sixth of the window. */
export function resultLimit(agent: Pick<AgentConfig, 'contextWindow'> | undefined): number {
  // An agent may have left the config while its turn waited.
  return agent ? Math.min(40_000, Math.floor(agent.contextWindow / 2)) : 16_000
}

/** The start of `text`, with no surrogate pair cut in two. */
export function truncate(text: string, length: number): string {
  return text.length > length ? text.slice(0, length).replace(/[\ud800-\udbff]$/, '') : text
}

export interface PresentOptions {
  secrets: readonly string[]
  sensitive: readonly string[]
  /** The call's own sensitive values are masked wherever the result repeats them. */
  input: ToolInput
  limit: number
}

function redactFile(file: ToolFile, clean: (text: string) => string): ToolFile {
  const bytes = Buffer.from(file.data)
  // Latin-1 gives every byte back as it was.
  const encoding = isUtf8(bytes) ? 'utf8' : 'latin1'
  const data = Buffer.from(clean(bytes.toString(encoding)), encoding)
  return { name: clean(file.name), mediaType: clean(file.mediaType), data }
}

/** It has no deadline. What a tool or a callback sent goes through `presentWithinDeadline`. */
export function present(
  status: ActionOutcome,
  result: ToolResult,
  { secrets, sensitive, input, limit }: PresentOptions,
): Ending {
  const sensitiveArguments = maskFields(JSON.stringify(input), sensitive).values
  function clean(raw: string): string {
    const { text, values } = maskFields(raw, sensitive)
    return redact(text, withMoreSecrets(secrets, [...sensitiveArguments, ...values]))
  }

  const notes: string[] = []
  let room = MAX_RESULT_BYTES
  const files = (result.files ?? []).filter((file, index) => {
    room -= file.data.length
    return room >= 0 && index < MAX_FILES
  })
  const dropped = (result.files?.length ?? 0) - files.length
  if (dropped > 0) notes.push(`[${dropped} files were past the limits on a result and were not kept.]`)
  const kept = files.map((file) => redactFile(file, clean))

  const whole = clean(result.text)
  const part = truncate(whole, limit)
  if (part.length < whole.length) {
    const data = Buffer.from(whole)
    kept.unshift({
      name: OVERFLOW_FILE,
      mediaType: 'text/plain',
      data: data.subarray(0, MAX_RESULT_BYTES),
    })
    notes.push(
      `[This is ${part.length} of ${whole.length} characters. Read on in ${OVERFLOW_FILE} with artifact_read, from offset ${part.length}.]`,
    )
    if (data.length > MAX_RESULT_BYTES) notes.push(`[Only its first ${MAX_RESULT_BYTES} bytes were kept.]`)
  }
  return { status, text: [part, ...notes].join('\n\n'), files: kept }
}

/** `present` as a task. */
export function presentResult(task: {
  status: ActionOutcome
  result: ToolResult
  options: PresentOptions
}): Ending {
  return present(task.status, task.result, task.options)
}
