/**
 * The one place where values are made fit for Postgres, which refuses U+0000 in `text` and `jsonb`
 * and half a surrogate pair in `jsonb`. Each becomes U+FFFD, so that lengths and offsets hold.
 */

const UNSTORABLE = /[\0\p{Surrogate}]/gu

/** JSON.stringify writes both as escapes. Matching `\\` as well keeps an escaped backslash out of it. */
const ESCAPES = /\\\\|\\u(?:0000|d[89a-f][0-9a-f]{2})/g

export function cleanText(text: string): string {
  return text.replace(UNSTORABLE, '\ufffd')
}

export function toJson(value: unknown): string {
  const json = JSON.stringify(value)
  return json.includes('\\u') ? json.replace(ESCAPES, (found) => (found === '\\\\' ? found : '\ufffd')) : json
}

/** A plain object is sent as JSON. An array is sent as an SQL array, so a JSON array needs `toJson`. */
export function toParameter(value: unknown): unknown {
  if (typeof value === 'string') return cleanText(value)
  if (Array.isArray(value)) return value.map(toParameter)
  if (typeof value !== 'object' || value === null) return value
  return value instanceof Date || value instanceof Uint8Array ? value : toJson(value)
}
