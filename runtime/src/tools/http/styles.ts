/**
 * Writes a value in one of OpenAPI's parameter styles. The model chooses an object's keys as well as its values, so both
 * are escaped, and only the style's own separators are not.
 */
import { taggedNumberIn, writeExactNumbers } from '../exact-numbers.ts'

export interface Style {
  /** One of OpenAPI's styles, or `json` for the value as JSON text. By default `simple` or `form`, as the place takes. */
  style?: string | undefined
  explode?: boolean | undefined
  allowReserved?: boolean | undefined
}

/** A name and a value of a query or a form, both escaped. */
export type Pair = [name: string, value: string]

const DELIMITERS = new Map([
  ['spaceDelimited', '%20'],
  ['pipeDelimited', '|'],
  ['tabDelimited', '%09'],
])

export const isContainer = (value: unknown): value is object => typeof value === 'object' && value !== null

export const jsonOf = (value: unknown): string => writeExactNumbers(JSON.stringify(value))

/** A string as it is, and anything else as JSON. */
export function textOf(value: unknown): string {
  return typeof value === 'string' ? (taggedNumberIn(value) ?? value) : jsonOf(value)
}

/** Passing through UTF-8 replaces half a surrogate pair, which cannot be escaped. */
export const escapeForUrl = (text: string): string => encodeURIComponent(Buffer.from(text).toString())

/** `&`, `;`, `#`, `+` and `=` stay escaped, because they would end the value or change it. */
function escapeUnreserved(text: string): string {
  return escapeForUrl(text).replace(/%(3A|2F|3F|40|24|2C|5B|5D)/g, decodeURIComponent)
}

function entriesOf(value: object): [string, unknown][] {
  return Object.entries(value).filter(([, item]) => item !== null)
}

/** The escaped items of a list or an object. An exploded object gives `key=value`, and any other `key` and `value`. */
function itemsOf(value: unknown, explode: boolean, encode: (text: string) => string): string[] {
  if (!isContainer(value)) return [encode(textOf(value))]
  return entriesOf(value).flatMap(([key, item]) => {
    const written = encode(textOf(item))
    if (Array.isArray(value)) return written
    return explode ? `${encode(key)}=${written}` : [encode(key), written]
  })
}

/** For a place in a path, or for a header. */
export function writeInline(
  name: string,
  value: unknown,
  { style, explode = false }: Style,
  encode: (text: string) => string,
): string {
  const items = itemsOf(style === 'json' ? jsonOf(value) : value, explode, encode)
  if (style === 'label') return `.${items.join(explode ? '.' : ',')}`
  if (style !== 'matrix') return items.join(DELIMITERS.get(style ?? '') ?? ',')
  const isObject = isContainer(value) && !Array.isArray(value)
  return (explode ? items : [items.join(',')])
    .map((item) => (explode && isObject ? `;${item}` : `;${encode(name)}${item && '='}${item}`))
    .join('')
}

function bracketedPairs(name: string, value: unknown, encode: (text: string) => string): Pair[] {
  if (!isContainer(value)) return [[escapeForUrl(name), encode(textOf(value))]]
  return entriesOf(value).flatMap(([key, item]) => bracketedPairs(`${name}[${key}]`, item, encode))
}

/** Whether the value's own keys become names, beside those of the other parameters. */
export function isSpread(
  value: unknown,
  { style = 'form', explode = style === 'form' }: Style,
): value is object {
  return explode && style !== 'json' && style !== 'deepObject' && isContainer(value) && !Array.isArray(value)
}

/** For a query, a form or cookies. Null, and an empty list, give nothing. */
export function writePairs(name: string, value: unknown, given: Style): Pair[] {
  const { style = 'form', explode = style === 'form', allowReserved } = given
  const encode = allowReserved ? escapeUnreserved : escapeForUrl
  if (value === undefined || value === null) return []
  if (style === 'json') return [[escapeForUrl(name), encode(jsonOf(value))]]
  if (style === 'deepObject') return bracketedPairs(name, value, encode)
  if (isSpread(value, given))
    return entriesOf(value).flatMap(([key, item]) =>
      writePairs(key, item, { allowReserved, style: Array.isArray(item) ? 'form' : 'deepObject' }),
    )
  const items = itemsOf(value, false, encode)
  const values = explode || items.length === 0 ? items : [items.join(DELIMITERS.get(style) ?? ',')]
  return values.map((item) => [escapeForUrl(name), item])
}

export const joinPairs = (pairs: readonly Pair[], separator = '&'): string =>
  pairs.map((pair) => pair.join('=')).join(separator)
