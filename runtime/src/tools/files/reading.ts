import type { FileHandle } from 'node:fs/promises'
import type { ToolResult } from '@turnkeep/contracts'
import { PathProblem } from './failures.ts'

/** The limit for a file that must be in memory whole: to write, edit or search it, or to read it as binary. */
export const MAX_FILE_BYTES = 8_388_608
const PAGE_BYTES = 262_144
const SNIFFED_BYTES = 8192
const NEWLINE = 10

async function readAt(file: FileHandle, position: number, most: number): Promise<Buffer> {
  const bytes = Buffer.alloc(most)
  let filled = 0
  while (filled < most) {
    const { bytesRead } = await file.read(bytes, filled, most - filled, position + filled)
    if (bytesRead === 0) break
    filled += bytesRead
  }
  return bytes.subarray(0, filled)
}

const readPage = (file: FileHandle, position: number): Promise<Buffer> => readAt(file, position, PAGE_BYTES)

/** No more than `size` bytes, however the file grows meanwhile. */
export function readWhole(file: FileHandle, size: number): Promise<Buffer> {
  if (size > MAX_FILE_BYTES)
    throw new PathProblem(`has ${size} bytes, and the most for this is ${MAX_FILE_BYTES}`)
  return readAt(file, 0, size)
}

export const isBinary = (start: Buffer): boolean => start.subarray(0, SNIFFED_BYTES).includes(0)

/** Skips up to `most` lines. `end` is the offset just after the last newline that was skipped. */
function skipLines(page: Buffer, most: number): { lines: number; end: number } {
  let [lines, end] = [0, 0]
  for (; lines < most; lines++) {
    const found = page.indexOf(NEWLINE, end)
    if (found < 0) break
    end = found + 1
  }
  return { lines, end }
}

async function positionOfLine(file: FileHandle, line: number, signal: AbortSignal): Promise<number> {
  let position = 0
  for (let left = line - 1; left > 0; ) {
    signal.throwIfAborted()
    const page = await readPage(file, position)
    if (page.length === 0) break
    const { lines, end } = skipLines(page, left)
    left -= lines
    position += left === 0 ? end : page.length
  }
  return position
}

/** Keeps one page in memory at a time, so the file's size does not matter. */
export async function readLines(
  file: FileHandle,
  { name, size, offset, limit }: { name: string; size: number; offset: number; limit: number },
  signal: AbortSignal,
): Promise<ToolResult> {
  if (size === 0) return { text: '[The file is empty.]' }
  if (isBinary(await readPage(file, 0))) {
    const data = await readWhole(file, size)
    return { text: 'The file is not text.', files: [{ name, mediaType: 'application/octet-stream', data }] }
  }
  const position = await positionOfLine(file, offset, signal)
  const page = await readPage(file, position)
  if (page.length === 0) throw new PathProblem(`has fewer than ${offset} lines`)
  const { lines, end } = skipLines(page, limit)
  const isLast = position + page.length >= size
  if (isLast && (lines < limit || end === page.length)) return { text: page.toString() }
  if (lines === 0)
    return {
      text: `${page}\n[Line ${offset} is cut at ${PAGE_BYTES} bytes. The next has offset ${offset + 1}.]`,
    }
  return { text: `${page.subarray(0, end)}[There is more. Read on with offset ${offset + lines}.]` }
}
