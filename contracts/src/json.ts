import { z } from 'zod'

/** Deeper JSON could overflow a stack, in this process or in Postgres. */
const MAX_JSON_DEPTH = 64
/** Each value costs time and memory to build, and again in every check. */
const MAX_JSON_VALUES = 100_000
/** Every pass over an object with very many keys is several times slower than one over a list. */
const MAX_KEYS_PER_OBJECT = 10_000

/** Where the string that opens at `start` closes, or the end of the text. */
function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end >= 0; end = text.indexOf('"', end + 1)) {
    let before = end - 1
    while (text[before] === '\\') before--
    if ((end - before) % 2 === 1) return end
  }
  return text.length
}

/**
 * Call this before parsing an outsider's JSON. It reads the text once and builds nothing. If the text is past a limit,
 * it says so in words that follow "the JSON". It does not check the syntax.
 */
export function findJsonExcess(text: string, maxValues: number = MAX_JSON_VALUES): string | undefined {
  let [depth, values, isFirstInContainer] = [0, 0, false]
  /** By depth, the keys so far of the container that is open there. */
  const keys: number[] = []
  for (let at = 0; at < text.length; at++) {
    if (text.charCodeAt(at) <= 0x20) continue
    const mark = text[at]
    const closes = mark === ']' || mark === '}'
    if (mark === ',' || (isFirstInContainer && !closes)) values++
    isFirstInContainer = mark === '[' || mark === '{'
    if (isFirstInContainer) keys[++depth] = 0
    else if (mark === ':') keys[depth] = (keys[depth] ?? 0) + 1
    else if (closes) depth--
    else if (mark === '"') at = endOfString(text, at)
    if (depth > MAX_JSON_DEPTH) return `nests more than ${MAX_JSON_DEPTH} levels deep`
    if (values > maxValues) return `holds more than ${maxValues} values`
    if ((keys[depth] ?? 0) > MAX_KEYS_PER_OBJECT)
      return `has an object with more than ${MAX_KEYS_PER_OBJECT} keys`
    // A parser builds nothing after the first value.
    if (depth <= 0) break
  }
  return undefined
}

/** Replaces each number of valid JSON, which `replace` gets as it is written. Strings stay as they are. */
export function replaceJsonNumbers(json: string, replace: (number: string) => string): string {
  const tokens = /"|-?\d[\d.eE+-]*/g
  let [replaced, copied] = ['', 0]
  for (let token = tokens.exec(json); token; token = tokens.exec(json)) {
    if (token[0] === '"') tokens.lastIndex = endOfString(json, token.index) + 1
    const written = token[0] === '"' ? token[0] : replace(token[0])
    if (written === token[0]) continue
    replaced += json.slice(copied, token.index) + written
    copied = tokens.lastIndex
  }
  return replaced + json.slice(copied)
}

/**
 * Whether the text is an integer that parsing could round, such as a 19-digit id. A round figure such as 10^18, which has
 * only zeros after its first twelve digits, survives.
 */
export function isLongInteger(text: string): boolean {
  return (
    /^-?[1-9]\d{15,}$/.test(text) && !Number.isSafeInteger(Number(text)) && !/^-?\d{12}0{4,290}$/.test(text)
  )
}

/** As `JSON.parse`, but a long integer becomes a string of its digits. Rounded, it would name something else. */
export function parseKeepingDigits(json: string): unknown {
  const parsed: unknown = JSON.parse(json)
  if (!/\d{16}/.test(json)) return parsed
  const quoted = replaceJsonNumbers(json, (number) => (isLongInteger(number) ? `"${number}"` : number))
  return quoted.length === json.length ? parsed : JSON.parse(quoted)
}

export type Json = z.infer<ReturnType<typeof z.json>>

/**
 * Any value in what `JSON.parse` gave. `z.json()` would check each value inside it against six schemas, which takes half
 * a second for a large one.
 */
export const ParsedJson = z.unknown().refine((value) => value !== undefined) as z.ZodType<Json, Json>

function withSortedKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
}

/**
 * The same text for the same value, whatever the order of its keys. Hashes of it are stored, so it must never change.
 */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, withSortedKeys)
}

/** Characters that are invisible, look like a plain space, or reorder the text around them. */
const INVISIBLE = /(?![ \n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu

/** Writes each UTF-16 code unit as a JSON escape, `\uXXXX`. */
export const escapeUnits = (text: string): string =>
  text.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)

/** JSON that parses to the exact value, and in which every character can be seen. */
export function exactJson(value: unknown, indent = 0): string {
  return JSON.stringify(value, null, indent).replace(INVISIBLE, escapeUnits)
}
