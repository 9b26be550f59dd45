/** Turns an MCP server's response into a tool result: text for the model, and everything else as files. */
import { isUtf8 } from 'node:buffer'
import { isDeepStrictEqual } from 'node:util'
import type { ToolFile, ToolResult } from '@turnkeep/contracts'
import { z } from 'zod'
import { redact } from '../redaction.ts'
import { isInvalidResultError } from './failures.ts'

const maybeText = z.string().nullish()

const Block = z.union([
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.enum(['image', 'audio']), data: z.string(), mimeType: maybeText }),
  z.object({ type: z.literal('resource_link'), uri: z.string(), name: maybeText, description: maybeText }),
  z.object({
    type: z.literal('resource'),
    resource: z.object({ uri: z.string(), mimeType: maybeText, text: maybeText, blob: maybeText }),
  }),
])

/** The schema is lenient, because the tool has already run and its result must not be lost. */
export const CallResponse = z.object({
  content: z
    .array(Block.catch({ type: 'text', text: '[Content of an unknown kind was left out.]' }))
    .nullish(),
  structuredContent: z.unknown().optional(),
  isError: z.boolean().nullish(),
})
export type CallResponse = z.infer<typeof CallResponse>

function representsValue(text: string, value: unknown): boolean {
  if (Object.values(Object(value)).length === 1 && Object.values(Object(value))[0] === text) return true
  try {
    return isDeepStrictEqual(JSON.parse(text), value)
  } catch {
    return false
  }
}

/** Throws if the response does not show what the tool did. */
export function resultOf(
  { content, structuredContent, isError }: CallResponse,
  secrets: readonly string[],
): ToolResult {
  const files: ToolFile[] = []
  const encoded: string[] = []
  function attach(stem: string, base64: string, given: string | null | undefined): string {
    const [mediaType = 'application/octet-stream', extension] = given?.match(/^[\w.+-]+\/(\w+)[\w.+-]*/) ?? []
    const name = `${stem}-${files.length + 1}.${extension ?? 'bin'}`
    encoded.push(base64)
    const bytes = Buffer.from(base64, 'base64')
    const encoding = isUtf8(bytes) ? 'utf8' : 'latin1'
    files.push({ name, mediaType, data: Buffer.from(redact(bytes.toString(encoding), secrets), encoding) })
    return `[The file ${name}]`
  }
  function textOf(block: z.infer<typeof Block>): string {
    if (block.type === 'text') return block.text
    if (block.type === 'resource_link')
      return [`[A link to ${block.uri}]`, block.name, block.description].filter(Boolean).join(' ')
    if (block.type !== 'resource') return attach(block.type, block.data, block.mimeType)
    const { uri, text, blob, mimeType } = block.resource
    return `[The resource ${uri}]\n${text ?? attach('resource', blob ?? '', mimeType)}`
  }

  const parts = (content ?? []).map(textOf)
  // Structured content is added unless the text repeats it, or it repeats a file's base64, which no model should read.
  const isRepeated =
    parts.some((part) => representsValue(part, structuredContent)) ||
    encoded.some((base64) => base64 && JSON.stringify(structuredContent ?? null).includes(base64))
  if (structuredContent != null && !isRepeated) parts.push(JSON.stringify(structuredContent))
  const text = redact(parts.join('\n'), secrets)
  if (isError && isInvalidResultError(text)) throw new Error(text)
  return { text: text || 'The tool returned nothing.', isError: isError ?? false, files }
}
