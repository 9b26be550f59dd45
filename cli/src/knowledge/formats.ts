/**
 * Files become text in this process, so that a server never runs a parser on them. Each parser is loaded
 * with the first file that needs it.
 */
import { readFileSync } from 'node:fs'
import { extname } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { fileErrorReason, MAX_DOCUMENT_CHARS, SetupError, textOfFile } from '@turnkeep/contracts'

type Reader = (path: string, bytes: Buffer) => string | Promise<string>

const html: Reader = async (path, bytes) => (await import('./html.ts')).textOfHtml(path, bytes)
const pdf: Reader = async (path, bytes) => (await import('./pdf.ts')).textOfPdf(path, bytes)

const readers = new Map<string, Reader>([
  ...['.md', '.markdown', '.mdx', '.txt', '.text', '.rst'].map((type) => [type, textOfFile] as const),
  ...['.html', '.htm', '.xhtml'].map((type) => [type, html] as const),
  ['.pdf', pdf],
])

const readerFor = (path: string): Reader | undefined => readers.get(extname(path).toLowerCase())

export function isKnownFormat(path: string): boolean {
  return readerFor(path) !== undefined
}

function readBytes(path: string): Buffer {
  try {
    return readFileSync(path)
  } catch (error) {
    throw new SetupError(`${path}: It cannot be read: ${fileErrorReason(error)}.`)
  }
}

/** A file of any other type is read as text. Throws a `SetupError` that names the file. */
export async function readDocument(path: string): Promise<string> {
  const read = readerFor(path) ?? textOfFile
  const lines = stripVTControlCharacters(await read(path, readBytes(path))).split('\n')
  const text = lines
    .map((line) => line.trimEnd())
    .join('\n')
    .trim()
  if (text === '') throw new SetupError(`${path}: It holds no text.`)
  if (text.length > MAX_DOCUMENT_CHARS) {
    throw new SetupError(
      `${path}: It has ${text.length} characters, and a document may have ${MAX_DOCUMENT_CHARS}. Split it.`,
    )
  }
  return text.normalize('NFC')
}
