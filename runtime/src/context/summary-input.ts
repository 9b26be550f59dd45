/** What the summarising model reads: the history as plain text, with tool calls and results shortened. */
import { BYTES_PER_TOKEN } from '@turnkeep/contracts'
import { truncate } from '../tools/presentation.ts'
import type { Block, ProjectedMessage } from './blocks.ts'

const MAX_ARGUMENTS_CHARS = 200
const MAX_RESULT_CHARS = 400

const clip = (text: string, length: number): string =>
  text.length > length ? `${truncate(text, length)}…` : text

function describeResult(result: ProjectedMessage | undefined): string {
  const ids = result?.artifacts?.map(({ id }) => ` [Artifact ${id}]`) ?? []
  return clip(result?.text ?? '', MAX_RESULT_CHARS) + ids.join('')
}

/**
 * One entry for each message, and one for each tool call with its result. The context of an input is left out, with
 * its recalled memories and passages.
 */
export function summaryEntriesOf({ kind, lines, resolutions = [] }: Block): string[] {
  if (kind === 'resolutions') return resolutions
  const entries = lines.flatMap((line, index) => {
    if (line.role === 'tool') return []
    if (line.role === 'user') return [`User: ${line.text}`]
    const calls = line.toolCalls.map(
      (call, place) =>
        `Tool ${call.name}(${clip(call.arguments, MAX_ARGUMENTS_CHARS)}) gave: ${describeResult(lines[index + 1 + place])}`,
    )
    return line.text === '' ? calls : [`Assistant: ${line.text}`, ...calls]
  })
  return [...resolutions, ...entries]
}

/** Takes as many entries as fit in `tokens`. An entry that is too large by itself is split, so nothing is dropped. */
export function takePiece(entries: readonly string[], tokens: number): { piece: string; rest: string[] } {
  let room = tokens * BYTES_PER_TOKEN
  const count = entries.findIndex((entry) => {
    room -= Buffer.byteLength(entry) + 1
    return room < 0
  })
  if (count === -1) return { piece: entries.join('\n'), rest: [] }
  if (count > 0) return { piece: entries.slice(0, count).join('\n'), rest: entries.slice(count) }

  const [first = '', ...others] = entries
  const { read } = new TextEncoder().encodeInto(first, new Uint8Array(tokens * BYTES_PER_TOKEN))
  return { piece: first.slice(0, read), rest: read < first.length ? [first.slice(read), ...others] : others }
}
