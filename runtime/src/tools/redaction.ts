/** Takes secrets and sensitive fields out of whatever a tool says, before anything is stored or shown. */
import type { ToolDefinition, ToolInput } from '@turnkeep/contracts'
import { Predicate } from 'effect'

export const MASK = '[redacted]'

/** Shorter values are masked in their own field only: elsewhere they would match by chance. */
const SHORTEST_ECHO = 3

/** The spellings in which a service commonly echoes a value. */
function spellings(secret: string): string[] {
  const bytes = Buffer.from(secret)
  const inJson = JSON.stringify(secret).slice(1, -1)
  const encoded =
    secret.length < 6 ? [] : [bytes.toString('base64').replace(/=+$/, ''), bytes.toString('base64url')]
  return [secret, inJson, inJson.replaceAll('/', '\\/'), encodeURIComponent(bytes.toString()), ...encoded]
}

export function redact(text: string, secrets: readonly string[]): string {
  const forms = [...new Set(secrets.flatMap(spellings))]
    .filter((form) => form !== '')
    .sort((a, b) => b.length - a.length)
  if (forms.length === 0) return text
  // One pass, so that no secret is looked for inside the mask of another.
  return text.replace(new RegExp(forms.map((form) => form.replace(/[^\w\s]/g, '\\$&')).join('|'), 'g'), MASK)
}

/** The names of a tool's sensitive fields: those that are listed, and those that its schema marks. */
export function sensitiveFields({ input, sensitive = [] }: ToolDefinition): string[] {
  function marked(schema: unknown): string[] {
    if (!Predicate.isObjectOrArray(schema)) return []
    return Object.entries(schema).flatMap(([name, part]) =>
      Predicate.isObject(part) && part.sensitive === true ? [name] : marked(part),
    )
  }
  // A field is matched at any depth, so of "card.number" only the last part counts.
  return [...new Set([...sensitive, ...marked(input)].map((path) => path.toLowerCase().replace(/^.*\./, '')))]
}

const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/
const TOKEN = new RegExp(`${STRING.source}|[[\\]{}]|[^\\s"[\\]{},:]+`, 'g')

function unquote(token: string): string {
  try {
    return token.startsWith('"') ? JSON.parse(token) : token
  } catch {
    return token.slice(1, -1)
  }
}

/** Where the JSON value that begins at `start` ends, and the scalars in it. */
function readValue(text: string, start: number): { end: number; scalars: string[] } {
  const scalars: string[] = []
  let depth = 0
  TOKEN.lastIndex = start
  for (let token = TOKEN.exec(text); token; token = TOKEN.exec(text)) {
    if ('[{'.includes(token[0])) depth++
    else if (']}'.includes(token[0])) depth--
    else if (text[TOKEN.lastIndex] !== ':' && !['null', 'true', 'false'].includes(token[0]))
      scalars.push(unquote(token[0]))
    if (depth <= 0) return { end: TOKEN.lastIndex, scalars }
  }
  return { end: text.length, scalars }
}

/**
 * Masks the fields of any JSON within `text`, and gives their values so that echoes can be masked too.
 * It edits the text in place, because parsing and writing it again would round long numbers.
 */
export function maskFields(text: string, fields: readonly string[]): { text: string; values: string[] } {
  if (fields.length === 0) return { text, values: [] }
  const keys = new RegExp(
    `"(?:${fields.map((field) => field.replace(/[^\w\s]/g, '\\$&')).join('|')})"\\s*:\\s*`,
    'gi',
  )
  const values = new Set<string>()
  let masked = ''
  let copied = 0
  while (keys.exec(text)) {
    const { end, scalars } = readValue(text, keys.lastIndex)
    masked += `${text.slice(copied, keys.lastIndex)}"${MASK}"`
    for (const scalar of scalars) if (scalar.length >= SHORTEST_ECHO) values.add(scalar)
    copied = end
    keys.lastIndex = end
  }
  return { text: masked + text.slice(copied), values: [...values] }
}

export function maskInput(input: ToolInput, fields: readonly string[]): ToolInput {
  const mask = (key: string, value: unknown): unknown => (fields.includes(key.toLowerCase()) ? MASK : value)
  return fields.length === 0 ? input : JSON.parse(JSON.stringify(input, mask))
}
