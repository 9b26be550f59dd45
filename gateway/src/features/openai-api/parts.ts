/**
 * Reads the content of a client's message, in either format, as text and files. Turnkeep fetches no address that a
 * client names, and has no store of uploads, so a file must come with its bytes.
 */
import { unescape as percentDecode } from 'node:querystring'
import { Attachment, quote } from '@turnkeep/contracts'
import { z } from 'zod'

const Optional = z.string().nullish()
const fileFields = { filename: Optional, file_data: Optional, file_url: Optional, file_id: Optional }

/** The fields of every type of part. Chat Completions nests a file's fields, and Responses does not. */
const Part = z.object({
  type: z.string(),
  text: Optional,
  refusal: Optional,
  image_url: z.union([z.string(), z.object({ url: z.string() }).transform(({ url }) => url)]).nullish(),
  input_audio: z.object({ data: z.string(), format: z.string() }).nullish(),
  file: z.object(fileFields).nullish(),
  ...fileFields,
})
type Part = z.infer<typeof Part>

export interface MessageContent {
  text: string
  files: Attachment[]
  /** For each part that could not be read, a sentence that says why. */
  problems: string[]
}

export interface ClientMessage extends MessageContent {
  role: string
}

export const textMessage = (role: string, text: string): ClientMessage => ({
  role,
  text,
  files: [],
  problems: [],
})

const TEXT_TYPES = ['text', 'input_text', 'output_text', 'refusal']
const IMAGE_TYPES = ['image_url', 'input_image']
const FILE_TYPES = ['file', 'input_file']
/** Some clients send an earlier model's reasoning back. It means nothing to another model. */
const REASONING_TYPES = ['reasoning', 'thinking', 'redacted_thinking']

const DATA_URL_START = /^data:([^,;]{0,255})(;[^,]{0,255})?,/i
const ADVICE = 'Send the file’s bytes in a data URL.'

function toAttachment(name: string, mediaType: string | undefined, data: string): Attachment | string {
  const file = Attachment.safeParse({ name: name.slice(0, 255), mediaType, data })
  return file.data ?? `The file ${quote(name)} is not valid. Give a media type, and its bytes in base64.`
}

/** `kind` names a file that has no name of its own. */
function readUrl(url: string, kind: string, filename?: string | null): Attachment | string {
  const [start, mediaType = '', parameters = ''] = DATA_URL_START.exec(url) ?? []
  if (start === undefined) return `Turnkeep does not fetch the ${kind} at ${quote(url)}. ${ADVICE}`
  const body = url.slice(start.length)
  const data = /;base64$/i.test(parameters) ? body : Buffer.from(percentDecode(body)).toString('base64')
  const extension = /\/([a-z\d]+)/i.exec(mediaType)?.[1]
  const name = filename || (extension ? `${kind}.${extension}` : kind)
  return toAttachment(name, mediaType.toLowerCase() || undefined, data)
}

/** The part's file, or why it has none. */
function readFile(part: Part): Attachment | string {
  const { type, input_audio: audio } = part
  if (type === 'input_audio' && audio) {
    const mediaType = audio.format === 'mp3' ? 'audio/mpeg' : `audio/${audio.format}`
    return toAttachment(`audio.${audio.format}`, mediaType, audio.data)
  }
  const isImage = IMAGE_TYPES.includes(type)
  if (!isImage && !FILE_TYPES.includes(type))
    return `Turnkeep does not read a part of type ${quote(type)}. Send text, images or files.`
  const { filename, file_data: data, file_url: fileUrl, file_id: id } = part.file ?? part
  // OpenAI's reference calls `file_data` base64, and its guides give a data URL.
  if (data && !DATA_URL_START.test(data))
    return toAttachment(
      filename || 'file',
      /\.pdf$/i.test(filename ?? '') ? 'application/pdf' : undefined,
      data,
    )
  const url = data || fileUrl || part.image_url
  if (url) return readUrl(url, isImage ? 'image' : 'file', filename)
  return id
    ? `Turnkeep holds no uploads, so it has no file ${quote(id)}. ${ADVICE}`
    : `A part of type ${quote(type)} has no data. ${ADVICE}`
}

function readParts(parts: Part[]): MessageContent {
  const texts = parts.filter(({ type }) => TEXT_TYPES.includes(type))
  const others = parts
    .filter(({ type }) => !TEXT_TYPES.includes(type) && !REASONING_TYPES.includes(type))
    .map(readFile)
  return {
    text: texts.map(({ text, refusal }) => text ?? refusal ?? '').join('\n'),
    files: others.filter((other) => typeof other !== 'string'),
    problems: others.filter((other) => typeof other === 'string'),
  }
}

export const MessageContent: z.ZodType<MessageContent> = z
  .union([z.string(), z.array(Part)], 'Give a text, or a list of parts that each have a "type"')
  .nullish()
  .transform((content) =>
    Array.isArray(content) ? readParts(content) : { text: content ?? '', files: [], problems: [] },
  )

/** A call of one of the client's own tools, which another model made earlier in the chat. */
export const clientToolCall = (name: string, input: string): ClientMessage =>
  textMessage('tool', `The assistant called the client’s tool ${JSON.stringify(name)} with: ${input}`)
