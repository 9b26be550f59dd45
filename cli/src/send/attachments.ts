import { readFile, stat } from 'node:fs/promises'
import { basename, extname } from 'node:path'
import { type Attachment, decodeText, fileErrorReason } from '@turnkeep/contracts'
import { CommandError } from '../exit.ts'

/** The highest value that a server's `limits.attachmentBytes` can have. */
const MAX_ATTACHMENT_BYTES = 16 * 2 ** 20

const MEDIA_TYPES: Record<string, string> = {
  '.csv': 'text/csv',
  '.gif': 'image/gif',
  '.html': 'text/html',
  '.jpeg': 'image/jpeg',
  '.jpg': 'image/jpeg',
  '.json': 'application/json',
  '.md': 'text/markdown',
  '.pdf': 'application/pdf',
  '.png': 'image/png',
  '.webp': 'image/webp',
}

function mediaTypeOf(file: string, bytes: Buffer): string {
  const known = MEDIA_TYPES[extname(file).toLowerCase()]
  const text = decodeText(bytes)
  if (typeof text !== 'string' || text.includes('\0')) return known ?? 'application/octet-stream'
  const charset = bytes.includes(0)
    ? `; charset=${bytes[0] === 0xfe || bytes[0] === 0 ? 'utf-16be' : 'utf-16le'}`
    : ''
  return (known ?? 'text/plain') + charset
}

export async function readAttachment(file: string): Promise<Attachment> {
  const refuse = (reason: string): never => {
    throw new CommandError('usage', `Cannot attach ${file}: ${reason}.`)
  }
  const unreadable = (error: unknown): never => refuse(fileErrorReason(error))
  if ((await stat(file).catch(unreadable)).size > MAX_ATTACHMENT_BYTES) refuse('it is larger than 16 MiB')
  const bytes = await readFile(file).catch(unreadable)
  return { name: basename(file), mediaType: mediaTypeOf(file, bytes), data: bytes.toString('base64') }
}
