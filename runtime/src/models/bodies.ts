/** Reads the bodies of a provider's responses that are no streams: errors, embeddings and lists of models. */
import { MAX_ERROR_BYTES } from './limits.ts'

/** Reads at most `maxBytes`, and closes the connection if there is more. */
export async function readStart(
  { body }: Response,
  maxBytes: number,
): Promise<{ text: string; isCut: boolean }> {
  const chunks: Uint8Array[] = []
  let bytes = 0
  for await (const chunk of body ?? []) {
    chunks.push(chunk)
    bytes += chunk.length
    if (bytes > maxBytes) break
  }
  const text = new TextDecoder().decode(Buffer.concat(chunks, Math.min(bytes, maxBytes)))
  return { text, isCut: bytes > maxBytes }
}

/** For an SDK, which would read all of an error's body. */
export const fetchWithShortErrors: typeof fetch = async (url, init) => {
  const response = await fetch(url, init)
  if (response.ok || !response.body) return response
  const { text } = await readStart(response, MAX_ERROR_BYTES)
  // The constructor refuses a status above 599, which a server can send.
  return new Response(text, { status: Math.min(response.status, 599), headers: response.headers })
}

/** Parsing an object or a list takes about as long as parsing this many numbers. */
const VALUES_PER_CONTAINER = 4
const [QUOTE, BACKSLASH, COMMA, COLON, BRACE, BRACKET] = [...'"\\,:{['].map((each) => each.charCodeAt(0))

/** Whether `json` has more than `max` values and keys. They, and not its length, set the time and memory that parsing takes. */
export function hasMoreValuesThan(max: number, json: string): boolean {
  if (json.length * VALUES_PER_CONTAINER <= max) return false
  let values = 0
  let isInString = false
  for (let index = 0; index < json.length && values <= max; index++) {
    const code = json.charCodeAt(index)
    if (code === QUOTE) isInString = !isInString
    else if (isInString) index += Number(code === BACKSLASH)
    else if (code === COMMA || code === COLON) values++
    else if (code === BRACE || code === BRACKET) values += VALUES_PER_CONTAINER
  }
  return values > max
}

/** Undefined for what is not JSON. The error of `JSON.parse` quotes its input, which may be a user's text. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}
