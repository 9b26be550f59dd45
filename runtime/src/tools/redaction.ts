/** Removes secrets and sensitive fields from a tool's output, before it is stored or shown. */

import { isDeepStrictEqual } from 'node:util'
import type { ToolDefinition, ToolInput } from '@turnkeep/contracts'
import { escapeUnits } from '@turnkeep/contracts'
import * as Predicate from 'effect/Predicate'

export const MASK = '[redacted]'

/** Shorter values are masked in their own field only: elsewhere they would match by chance. */
const MIN_SECRET_CHARS = 3

/** The schemas under these keywords describe the field's own value, so `sensitive: true` in one marks the field. */
const SAME_FIELD_KEYWORDS = ['anyOf', 'oneOf', 'allOf', 'items', 'prefixItems', 'additionalProperties']

/**
 * When a value is encoded inside a longer text, its base64 depends on its offset modulo 3. This returns, for each
 * offset, the characters that do not depend on the bytes around the value.
 */
function base64Fragments(bytes: Buffer): string[] {
  return [0, 1, 2].map((before) =>
    Buffer.concat([Buffer.alloc(before), bytes])
      .toString('base64')
      .slice(Math.ceil((before * 4) / 3), Math.floor(((before + bytes.length) * 4) / 3)),
  )
}

/** The spellings in which a service commonly echoes a value. */
function spellings(secret: string): string[] {
  const bytes = Buffer.from(secret)
  const inJson = JSON.stringify(secret).slice(1, -1)
  const escaping = (units: RegExp): string => inJson.replace(units, escapeUnits)
  const base64 =
    secret.length < 6 ? [] : [bytes.toString('base64').replace(/=+$/, ''), ...base64Fragments(bytes)]
  return [
    secret,
    inJson,
    inJson.replaceAll('/', '\\/'),
    escaping(/[^ -~]/g),
    escaping(/[<>&]/g),
    encodeURIComponent(bytes.toString()),
    new URLSearchParams({ '': secret }).toString().slice(1),
    ...base64,
    ...base64.map((form) => form.replaceAll('+', '-').replaceAll('/', '_')),
  ]
}

/** A cheap hash of the three characters at `index`. Different characters may give the same hash. */
const prefixHash = (text: string, index: number): number =>
  (text.charCodeAt(index) << 14) ^ (text.charCodeAt(index + 1) << 7) ^ text.charCodeAt(index + 2)

/** Every spelling of every secret. */
interface SecretForms {
  forms: Set<string>
  /** The lengths of the forms, by the `prefixHash` of their start. */
  lengths: Map<number, Set<number>>
}

/** A node uses the same list of secrets for as long as it runs, so the list's forms are computed once. */
const formsCache = new WeakMap<readonly string[], SecretForms & { secrets: string[] }>()

function formsOf(secrets: readonly string[]): SecretForms {
  const cached = formsCache.get(secrets)
  if (cached && isDeepStrictEqual(cached.secrets, secrets)) return cached
  const forms = new Set(secrets.filter(({ length }) => length >= MIN_SECRET_CHARS).flatMap(spellings))
  const lengths = new Map<number, Set<number>>()
  for (const form of forms) {
    const head = prefixHash(form, 0)
    lengths.set(head, (lengths.get(head) ?? new Set<number>()).add(form.length))
  }
  formsCache.set(secrets, { forms, lengths, secrets: [...secrets] })
  return { forms, lengths }
}

/** With nothing to add this is the same list, whose forms are known already. */
export function withMoreSecrets(secrets: readonly string[], more: readonly string[]): readonly string[] {
  return more.length === 0 ? secrets : [...secrets, ...more]
}

/**
 * Makes one pass, with no regular expression: a long secret would not fit in one, and the error would quote the secret.
 */
export function redact(text: string, secrets: readonly string[]): string {
  const { forms, lengths } = formsOf(secrets)
  if (forms.size === 0) return text
  let masked = ''
  let copied = 0
  for (let start = 0; start + MIN_SECRET_CHARS <= text.length; start++) {
    const candidates = lengths.get(prefixHash(text, start))
    if (!candidates) continue
    for (const length of candidates) {
      const end = start + length
      if (end <= copied || end > text.length || !forms.has(text.slice(start, end))) continue
      // Secrets that overlap share a mask.
      if (start >= copied) masked += text.slice(copied, start) + MASK
      copied = end
    }
  }
  return masked + text.slice(copied)
}

/** Every object and list inside `root`, and `root` itself. */
function partsOf(root: object): Set<object> {
  const parts = new Set([root])
  for (const part of parts)
    for (const inner of Object.values(part)) if (Predicate.isObjectOrArray(inner)) parts.add(inner)
  return parts
}

/** A schema from outside can refer to one part many times, so each part is visited only once. */
function markedFields(input: object): string[] {
  const child = (part: unknown, key: string): unknown =>
    Predicate.isObjectOrArray(part) ? Reflect.get(part, key) : undefined
  const schemas = [...partsOf(input)].filter(Predicate.isObject)
  /** For each schema, those that it helps to describe. */
  const users = new Map<unknown, object[]>(schemas.map((schema) => [schema, []]))
  for (const schema of schemas) {
    const target = typeof schema.$ref === 'string' && schema.$ref.split('/').slice(1).reduce(child, input)
    for (const part of [target, ...SAME_FIELD_KEYWORDS.flatMap((keyword) => schema[keyword])])
      users.get(part)?.push(schema)
  }
  const marked = new Set<unknown>(schemas.filter(({ sensitive }) => sensitive === true))
  for (const schema of marked) for (const user of users.get(schema) ?? []) marked.add(user)
  const fields = schemas.flatMap(({ properties }) =>
    Predicate.isObject(properties) ? Object.entries(properties) : [],
  )
  return fields.filter(([, field]) => marked.has(field)).map(([name]) => name)
}

const markedFieldsCache = new WeakMap<object, string[]>()

/** The names of a tool's sensitive fields: those that are listed, and those that its schema marks. */
export function sensitiveFields({
  input,
  sensitive = [],
}: Pick<ToolDefinition, 'input' | 'sensitive'>): string[] {
  const marked = markedFieldsCache.get(input) ?? markedFields(input)
  markedFieldsCache.set(input, marked)
  // A field is matched at any depth, so of "card.number" only the last part counts.
  return [...new Set([...sensitive, ...marked].map((path) => path.toLowerCase().replace(/^.*\./, '')))]
}

/** A string that was cut off runs to the end of the text. */
const STRING = /"[^"\\]*(?:\\[\s\S][^"\\]*)*"?/
const TOKEN = new RegExp(`${STRING.source}|[[\\]{}]|[^\\s"[\\]{},:]+`, 'g')

function unquote(token: string): string {
  try {
    return token.startsWith('"') ? JSON.parse(token) : token
  } catch {
    return token.replace(/^"|"$/g, '')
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
    for (const scalar of scalars) if (scalar.length >= MIN_SECRET_CHARS) values.add(scalar)
    copied = end
    keys.lastIndex = end
  }
  return { text: masked + text.slice(copied), values: [...values] }
}

export function maskInput(input: ToolInput, fields: readonly string[]): ToolInput {
  const mask = (key: string, value: unknown): unknown => (fields.includes(key.toLowerCase()) ? MASK : value)
  return fields.length === 0 ? input : JSON.parse(JSON.stringify(input, mask))
}
