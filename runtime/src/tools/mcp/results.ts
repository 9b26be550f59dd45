/** Turns an MCP server's response into a tool result: text for the model, and everything else as files. */
import { isUtf8 } from 'node:buffer'
import { isDeepStrictEqual } from 'node:util'
import { findJsonExcess, type ToolFile, type ToolResult } from '@turnkeep/contracts'
import { z } from 'zod'
import { parseExactly, writeExactNumbers } from '../exact-numbers.ts'
import { redact } from '../redaction.ts'
import { isInvalidResultError } from './failures.ts'

/** More values than this would not fit in a thread's memory. */
export const MAX_VALUES_IN_THREAD = 2_000_000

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
type Block = z.infer<typeof Block>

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
  if (findJsonExcess(text, MAX_VALUES_IN_THREAD)) return false
  try {
    return isDeepStrictEqual(parseExactly(text), value)
  } catch {
    return false
  }
}

function base64Of(block: Block): string | undefined {
  if (block.type === 'resource') return block.resource.text == null ? (block.resource.blob ?? '') : undefined
  return 'data' in block ? block.data : undefined
}

/** Structured content is added as text unless a text repeats it, or it repeats a file's base64, which no model should read. */
export function blocksOf({ content, structuredContent }: CallResponse): Block[] {
  const blocks = content ?? []
  if (structuredContent == null) return blocks
  const text = writeExactNumbers(JSON.stringify(structuredContent))
  const isRepeated = blocks.some((block) => {
    if (block.type === 'text') return representsValue(block.text, structuredContent)
    const base64 = base64Of(block)
    return Boolean(base64 && text.includes(base64))
  })
  return isRepeated ? blocks : [...blocks, { type: 'text', text }]
}

/**
 * The task that reads the result of a call. A string is the problem with a response that does not show what the tool
 * did.
 */
export function readMcpResult({
  json,
  secrets,
}: {
  json: string
  secrets: readonly string[]
}): ToolResult | string {
  const response = CallResponse.safeParse(JSON.parse(json)).data
  if (!response) return 'The server’s answer is not the result of a tool.'
  const { isError } = response
  const files: ToolFile[] = []
  function attach(stem: string, base64: string, given: string | null | undefined): string {
    const [mediaType = 'application/octet-stream', extension] = given?.match(/^[\w.+-]+\/(\w+)[\w.+-]*/) ?? []
    const name = `${stem}-${files.length + 1}.${extension ?? 'bin'}`
    const bytes = Buffer.from(base64, 'base64')
    const encoding = isUtf8(bytes) ? 'utf8' : 'latin1'
    files.push({ name, mediaType, data: Buffer.from(redact(bytes.toString(encoding), secrets), encoding) })
    return `[The file ${name}]`
  }
  function textOf(block: Block): string {
    if (block.type === 'text') return block.text
    if (block.type === 'resource_link')
      return [`[A link to ${block.uri}]`, block.name, block.description].filter(Boolean).join(' ')
    if (block.type !== 'resource') return attach(block.type, block.data, block.mimeType)
    const { uri, text, blob, mimeType } = block.resource
    return `[The resource ${uri}]\n${text ?? attach('resource', blob ?? '', mimeType)}`
  }

  const text = redact(blocksOf(response).map(textOf).join('\n'), secrets)
  if (isError && isInvalidResultError(text)) return text
  return { text: text || 'The tool returned nothing.', isError: isError ?? false, files }
}
