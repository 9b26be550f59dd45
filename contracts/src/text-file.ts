/** Reads text files in the encodings that editors and shells save. */
import { SetupError } from './errors.ts'

/** Without a byte order mark, UTF-16 is recognised by the zero byte in its first character. */
function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf-16le'
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return 'utf-16be'
  return 'utf-8'
}

/** Reads UTF-8 and UTF-16, and drops a byte order mark. It guesses no other encoding. */
export function decodeText(bytes: Uint8Array): string | { badLine: number } {
  const encoding = encodingOf(bytes)
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes)
  } catch {
    const [good = ''] = new TextDecoder(encoding).decode(bytes).split('\ufffd')
    return { badLine: good.split('\n').length }
  }
}

const REASONS: Record<string, string> = {
  ENOENT: 'there is no such file or folder',
  ENOTDIR: 'there is no such file or folder',
  EISDIR: 'it is a folder',
  EACCES: 'this user lacks the permission',
}

export function fileErrorReason(error: unknown): string {
  const code = error instanceof Error && 'code' in error ? String(error.code) : String(error)
  return REASONS[code] ?? code
}

/** A file's text, with every line ending as `\n`. */
export function textOfFile(file: string, bytes: Uint8Array): string {
  const text = decodeText(bytes)
  if (typeof text !== 'string') {
    throw new SetupError(`${file}:${text.badLine}: This is not UTF-8 text: save the file as UTF-8.`)
  }
  const lines = text.split(/\r+\n|[\r\n]/)
  const withNul = lines.findIndex((line) => line.includes('\0')) + 1
  if (withNul > 0) {
    throw new SetupError(
      `${file}:${withNul}: This is not UTF-8 text, or holds a NUL: save it as plain UTF-8.`,
    )
  }
  return lines.join('\n')
}
