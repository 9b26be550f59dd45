/** What the summariser reads: the history as plain text, in pieces that fit, with tool traffic cut down. */
import { BYTES_PER_TOKEN } from '@turnkeep/contracts'
import { truncate } from '../tools/presentation.ts'
import type { Block, Line } from './blocks.ts'

const LONGEST_ARGUMENTS = 200
const LONGEST_RESULT = 400

const clip = (text: string, length: number): string =>
  text.length > length ? `${truncate(text, length)}…` : text

function describeResult(result: Line | undefined): string {
  const ids = result?.artifacts?.map(({ id }) => ` [Artifact ${id}]`) ?? []
  return clip(result?.text ?? '', LONGEST_RESULT) + ids.join('')
}

/** Each call is on one line with its result. What was recalled is left out, so that it can still be forgotten. */
export function digestOf({ lines }: Block): string[] {
  return lines.flatMap((line, index) => {
    if (line.role === 'tool') return []
    if (line.role === 'user') return [`User: ${line.text}`]
    const calls = line.toolCalls.map(
      (call, place) =>
        `Tool ${call.name}(${clip(call.arguments, LONGEST_ARGUMENTS)}) gave: ${describeResult(lines[index + 1 + place])}`,
    )
    return line.text === '' ? calls : [`Assistant: ${line.text}`, ...calls]
  })
}

/** Takes as many entries as fit. One that is too large by itself is split, and nothing is dropped. */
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
