/** Writes a request's body as JSON, a form, a multipart form or plain text. */
import { randomUUID } from 'node:crypto'
import { isContainer, joinPairs, jsonOf, type Style, textOf, writePairs } from './styles.ts'

export interface FieldEncoding extends Style {
  /** Of its part in a multipart form. */
  contentType?: string | undefined
  isFile?: boolean
}

export interface BodyTemplate {
  format: 'json' | 'form' | 'multipart' | 'text'
  contentType: string
  fields?: Record<string, FieldEncoding>
}

export interface Body {
  contentType: string
  text: string
}

type Field = [name: string, value: unknown, encoding: FieldEncoding]

function writeForm(fields: Field[]): string {
  const pairs = fields.flatMap(([name, value, encoding]) => {
    const isObject = isContainer(value) && !Array.isArray(value)
    const hasStyle = encoding.style !== undefined || encoding.explode !== undefined
    return writePairs(name, value, isObject && !hasStyle ? { style: 'json' } : encoding)
  })
  return joinPairs(pairs)
}

function writeParts([name, value, encoding]: Field): string[] {
  const { style, explode, isFile, contentType } = encoding
  if ((style !== undefined || explode !== undefined) && !isFile)
    return writePairs(name, value, encoding).flatMap(([key, item]) =>
      writeParts([decodeURIComponent(key), decodeURIComponent(item), {}]),
    )
  const quoted = `"${name.replace(/["\\\r\n]/g, encodeURIComponent)}"`
  const isJson = /json$/.test(contentType ?? '') && !isFile
  return (Array.isArray(value) && !isJson ? value : [value]).map((item) => {
    const type =
      contentType ?? (isFile ? 'application/octet-stream' : isContainer(item) && 'application/json')
    return [
      `Content-Disposition: form-data; name=${quoted}${isFile ? `; filename=${quoted}` : ''}`,
      ...(type ? [`Content-Type: ${type}`] : []),
      '',
      isJson ? jsonOf(item) : textOf(item),
    ].join('\r\n')
  })
}

export function writeBody({ format, contentType, fields = {} }: BodyTemplate, value: unknown): Body {
  if (format === 'json') return { contentType, text: jsonOf(value) }
  if (format === 'text') return { contentType, text: textOf(value) }
  const given = Object.entries(isContainer(value) ? value : {})
    .filter(([, item]) => item !== null)
    .map(([name, item]): Field => [name, item, (Object.hasOwn(fields, name) && fields[name]) || {}])
  if (format === 'form') return { contentType, text: writeForm(given) }
  // `FormData` would change a value's line ends, and can give a part a type only by making it a file.
  const boundary = randomUUID()
  const parts = given.flatMap(writeParts).map((part) => `--${boundary}\r\n${part}\r\n`)
  return { contentType: `${contentType}; boundary=${boundary}`, text: `${parts.join('')}--${boundary}--\r\n` }
}
