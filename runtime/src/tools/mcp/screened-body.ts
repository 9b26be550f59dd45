/** Passes each message in an HTTP response's body through `screenMessage`, since the SDK parses bodies itself. */
import { setImmediate } from 'node:timers/promises'
import { createParser, type EventSourceMessage } from 'eventsource-parser'
import { MAX_MESSAGE_BYTES, TOO_LARGE } from './failures.ts'
import { createFloodPacer } from './pacer.ts'

type Screen = (json: string) => Promise<string>
type Body = ReadableStream<Uint8Array>

const SLICE_BYTES = 1_048_576

/** The SDK decodes what it is given at once, so other work gets the event loop between the slices of a large text. */
async function handOver(text: string, output: TransformStreamDefaultController<Uint8Array>): Promise<void> {
  const bytes = Buffer.from(text)
  for (let start = 0; start < bytes.length; start += SLICE_BYTES) {
    if (start > 0) await setImmediate()
    output.enqueue(bytes.subarray(start, start + SLICE_BYTES))
  }
}

function screenWhole(screen: Screen): TransformStream<string, Uint8Array> {
  let json = ''
  return new TransformStream({
    transform(text) {
      json += text
      if (json.length > MAX_MESSAGE_BYTES) throw new Error(TOO_LARGE)
    },
    flush: async (output) => handOver(await screen(json), output),
  })
}

function writeEvent({ id, event, data }: EventSourceMessage): string {
  const head = (id === undefined ? '' : `id: ${id}\n`) + (event === undefined ? '' : `event: ${event}\n`)
  return `${head}data: ${data.replaceAll('\n', '\ndata: ')}\n\n`
}

function screenEvents(screen: Screen): TransformStream<string, Uint8Array> {
  /** A number is the pause before a reconnection, which the server may set. */
  const read: (EventSourceMessage | number)[] = []
  const parser = createParser({
    maxBufferSize: MAX_MESSAGE_BYTES,
    onEvent: (event) => read.push(event),
    onRetry: (ms) => read.push(ms),
    onError({ type }) {
      if (type === 'max-buffer-size-exceeded') throw new Error(TOO_LARGE)
    },
  })
  const pacer = createFloodPacer()
  return new TransformStream({
    async transform(text, output) {
      pacer.begin()
      parser.feed(text)
      for (const item of read.splice(0)) {
        const written =
          typeof item === 'number'
            ? `retry: ${item}\n`
            : writeEvent({ ...item, data: await screen(item.data) })
        await handOver(written, output)
        await pacer.pauseIfDue()
      }
      await pacer.pauseIfDue()
    },
  })
}

export function screenedBody(body: Body, contentType: string, screen: Screen): Body {
  const screening = /text\/event-stream/i.test(contentType) ? screenEvents(screen) : screenWhole(screen)
  return body.pipeThrough(new TextDecoderStream()).pipeThrough(screening)
}
