/** Decodes the body of an HTTP response. */
import { isUtf8 } from 'node:buffer'
import { MIMEType } from 'node:util'
import type { ToolResult } from '@turnkeep/contracts'

function decode(body: Uint8Array, type: MIMEType | undefined): string | undefined {
  const charset = type?.params.get('charset')
  const isText = type?.type === 'text' || /json$|xml$/.test(type?.subtype ?? '')
  if (!charset && !isText && (!isUtf8(body) || body.includes(0))) return undefined
  try {
    return new TextDecoder(charset ?? 'utf-8').decode(body)
  } catch {
    return new TextDecoder().decode(body)
  }
}

function parseType(contentType: string): MIMEType | undefined {
  try {
    return new MIMEType(contentType)
  } catch {
    return undefined
  }
}

/** The text of a body, if it is text. */
export function textOfBody(body: Uint8Array, contentType: string): string | undefined {
  return decode(body, parseType(contentType))
}

/** An HTTP body as a tool's result: text where it is text, and otherwise a file. */
export function resultOfBody(body: Uint8Array, contentType: string): ToolResult {
  const text = textOfBody(body, contentType)
  if (text !== undefined) return { text }
  const mediaType = parseType(contentType)?.essence ?? 'application/octet-stream'
  // Chat platforms show a file by its extension.
  const name = `result${/\/([a-z0-9]{2,4})$/.exec(mediaType)?.[0].replace('/', '.') ?? ''}`
  return { text: 'The result is a file.', files: [{ name, mediaType, data: body }] }
}
