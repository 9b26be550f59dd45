/** Parses AWS's binary event stream, within the limits of `limits.ts`. Each frame starts with its own length. */
import { crc32 } from 'node:zlib'
import { EventStreamCodec } from '@smithy/core/event-streams'
import { Predicate } from 'effect'
import { bodyOf, hasMoreValuesThan, parseJson } from '../../bodies.ts'
import { fromHttpFailure } from '../../http-errors.ts'
import {
  createPacer,
  MAX_EVENT_BYTES,
  MAX_EVENTS,
  MAX_JSON_VALUES,
  MAX_STREAM_BYTES,
  overrun,
} from '../../limits.ts'

/** Three numbers of four bytes: the frame's length, its headers' length, and a checksum of those two. */
const PRELUDE_BYTES = 12
/** A frame has three short headers. Each would cost far more to parse than its few bytes. */
const MAX_HEADER_BYTES = 16_384

const decoder = new TextDecoder()
const codec = new EventStreamCodec(
  (bytes) => (typeof bytes === 'string' ? bytes : decoder.decode(bytes)),
  (text) => Buffer.from(text),
)

/** The status that each exception has when it comes before the stream. Any other is a failure of the service. */
const STATUS_OF_EXCEPTION = new Map([
  ['validationException', 400],
  ['throttlingException', 429],
])

export function messageIn(error: unknown): string | undefined {
  const message = Predicate.isObject(error) && (error.message ?? error.Message)
  return typeof message === 'string' ? message : undefined
}

/** Gives `{ [type]: json }`, as the SDK does. The codec throws for a wrong checksum. */
function readFrame(frame: Uint8Array, headers: Headers): unknown {
  const { headers: fields, body } = codec.decode(frame)
  const field = (name: string): string | undefined => fields[name] && String(fields[name].value)
  const text = decoder.decode(body)
  if (hasMoreValuesThan(MAX_JSON_VALUES, text)) throw overrun(MAX_JSON_VALUES, 'JSON values in one event')
  const json = parseJson(text)
  if (field(':message-type') !== 'event') {
    const code = field(':exception-type') ?? field(':error-code') ?? ''
    const message = messageIn(json) ?? field(':error-message') ?? text
    const wording = `${STATUS_OF_EXCEPTION.get(code) ?? 500} ${code} ${message}`
    throw fromHttpFailure({ status: undefined, headers, wording, body: { code, message } })
  }
  if (json === undefined) throw new SyntaxError('An event of the response is not JSON.')
  return { [field(':event-type') ?? '']: json }
}

/** The length of the frame that `bytes` start with. Until its prelude has come, that of a prelude. */
function lengthOfFrame(bytes: Buffer): number {
  if (bytes.length < PRELUDE_BYTES) return PRELUDE_BYTES
  // Any text, such as a proxy's web page, would otherwise read as the start of a huge frame.
  if (crc32(bytes.subarray(0, 8)) !== bytes.readUInt32BE(8))
    throw new SyntaxError('This is not an event stream.')
  const length = bytes.readUInt32BE(0)
  if (length > MAX_EVENT_BYTES) throw overrun(MAX_EVENT_BYTES, 'bytes in one event')
  if (bytes.readUInt32BE(4) > MAX_HEADER_BYTES)
    throw overrun(MAX_HEADER_BYTES, 'bytes in one event’s headers')
  return length
}

/** A frame that reports an error, and a stream past a limit, throw a `ModelError`. */
export async function* eventsOfFrames(response: Response): AsyncGenerator<unknown> {
  const body = bodyOf(response)
  const pace = createPacer()
  const seen = { events: 0, bytes: 0 }
  // Chunks are joined only once a frame is whole, so that a large frame is not copied again for each of them.
  let waiting: Buffer[] = []
  let missingBytes = PRELUDE_BYTES
  try {
    for await (const chunk of body) {
      seen.bytes += chunk.length
      if (seen.bytes > MAX_STREAM_BYTES) throw overrun(MAX_STREAM_BYTES, 'bytes')
      waiting.push(chunk)
      missingBytes -= chunk.length
      if (missingBytes > 0) continue
      let bytes = Buffer.concat(waiting)
      for (let length = lengthOfFrame(bytes); length <= bytes.length; length = lengthOfFrame(bytes)) {
        if (++seen.events > MAX_EVENTS) throw overrun(MAX_EVENTS, 'events')
        yield readFrame(bytes.subarray(0, length), response.headers)
        bytes = bytes.subarray(length)
        await pace()
      }
      waiting = [bytes]
      missingBytes = lengthOfFrame(bytes) - bytes.length
    }
  } finally {
    body.destroy()
  }
}
