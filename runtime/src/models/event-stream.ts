/**
 * Parses a response's server-sent events, within the limits of `limits.ts`. Every provider's stream is read here, since
 * the SDKs' own readers keep a line of any length, and never give the main thread up.
 */

import type { Readable } from 'node:stream'
import { Predicate } from 'effect'
import { createParser, type EventSourceMessage } from 'eventsource-parser'
import { bodyOf, hasMoreValuesThan, parseJson } from './bodies.ts'
import { fromHttpFailure } from './http-errors.ts'
import {
  createPacer,
  MAX_ERROR_BYTES,
  MAX_EVENT_BYTES,
  MAX_EVENTS,
  MAX_JSON_VALUES,
  MAX_STREAM_BYTES,
  overrun,
} from './limits.ts'
import type { ModelError } from './model-error.ts'

/** The parser cannot pause within what it is fed. */
const FEED_BYTES = 8192
const LINGER_MS = 250

/** Waits briefly for the body to end. Destroying it at once would close a connection that the next call could reuse. */
function drain(body: Readable, chunks: AsyncIterator<unknown>): void {
  const timer = setTimeout(() => body.destroy(), LINGER_MS).unref()
  const close = (): void => {
    clearTimeout(timer)
    body.destroy()
  }
  chunks.next().then(close, close)
}

const errorIn = (json: unknown): unknown => Predicate.hasProperty(json, 'error') && json.error

function toModelError(error: unknown, headers: Headers): ModelError {
  const fields = Predicate.isObject(error) ? [error.code, error.type, error.message] : []
  const words = fields.filter((field) => typeof field === 'string' || typeof field === 'number')
  return fromHttpFailure({
    status: undefined,
    headers,
    wording: [...words, JSON.stringify(error)].join(' '),
    body: error,
  })
}

function readEvent({ event, data }: EventSourceMessage, headers: Headers): unknown {
  if (hasMoreValuesThan(MAX_JSON_VALUES, data)) throw overrun(MAX_JSON_VALUES, 'JSON values in one event')
  const json = parseJson(data)
  if (event === 'error' || errorIn(json)) throw toModelError(errorIn(json) || json || data, headers)
  if (json === undefined) throw new SyntaxError('An event of the response is not JSON.')
  return json
}

/** Gives each event's JSON. An event that reports an error, and a stream past a limit, throw a `ModelError`. */
export async function* eventsOf(response: Response): AsyncGenerator<unknown> {
  const [body, { headers }] = [bodyOf(response), response]
  const chunks: AsyncIterator<Uint8Array, undefined> = body[Symbol.asyncIterator]()
  const parsed: EventSourceMessage[] = []
  const seen = { events: 0, bytes: 0, bytesOfEvent: 0 }
  /** The lines since the last event that belong to none. Gemini ends a failed stream with bare JSON. */
  let strayText = ''
  const parser = createParser({
    onEvent(event) {
      parsed.push(event)
      seen.events++
      seen.bytesOfEvent = 0
      strayText = ''
    },
    onError({ line = '' }) {
      seen.events++
      strayText += line.slice(0, MAX_ERROR_BYTES - strayText.length)
    },
  })
  const [decoder, pace] = [new TextDecoder(), createPacer()]
  let isComplete = false
  try {
    for (let isOver = false; !isOver; ) {
      // Some servers leave out the blank line after their last event.
      const { done = false, value = Buffer.from('\n\n') } = await chunks.next()
      isOver = done
      for (let start = 0; start < value.length; start += FEED_BYTES) {
        const bytes = value.subarray(start, start + FEED_BYTES)
        seen.bytes += bytes.length
        seen.bytesOfEvent += bytes.length
        if (seen.bytes > MAX_STREAM_BYTES) throw overrun(MAX_STREAM_BYTES, 'bytes')
        if (seen.bytesOfEvent > MAX_EVENT_BYTES) throw overrun(MAX_EVENT_BYTES, 'bytes in one event')
        parser.feed(decoder.decode(bytes, { stream: true }))
        if (seen.events > MAX_EVENTS) throw overrun(MAX_EVENTS, 'events')
        for (const event of parsed.splice(0)) {
          isComplete = event.data === '[DONE]'
          if (isComplete) return
          // These keep a connection open, and do not show that the model is at work.
          if (event.event !== 'ping' && event.data !== '') yield readEvent(event, headers)
        }
        await pace()
      }
    }
    const error = strayText && errorIn(parseJson(strayText))
    if (error) throw toModelError(error, headers)
  } finally {
    if (isComplete) drain(body, chunks)
    else body.destroy()
  }
}
