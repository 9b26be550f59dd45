/** Reads the bodies of a provider's responses. Streams of events are parsed in `event-stream.ts`. */
import { Readable } from 'node:stream'

/** A response whose body is a Node stream. To an SDK, which looks only at the status and the headers, it has no body. */
export class StreamedResponse extends Response {
  readonly stream: Readable

  constructor(stream: Readable, status: number) {
    super(null, { status })
    // An error that comes before anyone reads must not end the process. The reader still gets it.
    this.stream = stream.on('error', () => {})
  }
}

/** Destroying the stream before its end closes the connection. */
export function bodyOf(response: Response): Readable {
  if (response instanceof StreamedResponse) return response.stream
  return response.body ? Readable.fromWeb(response.body) : Readable.from([])
}

/** Reads at most `maxBytes`, and closes the connection if there is more. */
export async function readStart(
  response: Response,
  maxBytes: number,
): Promise<{ text: string; isCut: boolean }> {
  const chunks: Uint8Array[] = []
  let bytes = 0
  for await (const chunk of bodyOf(response)) {
    chunks.push(chunk)
    bytes += chunk.length
    if (bytes > maxBytes) break
  }
  const text = new TextDecoder().decode(Buffer.concat(chunks, Math.min(bytes, maxBytes)))
  return { text, isCut: bytes > maxBytes }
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
