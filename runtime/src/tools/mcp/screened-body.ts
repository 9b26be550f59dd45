/** Passes each message in an HTTP response's body through `screenMessage`, since the SDK parses bodies itself. */
import { createParser, type EventSourceMessage } from 'eventsource-parser'
import { MAX_MESSAGE_BYTES, TOO_LARGE } from './failures.ts'

type Screen = (json: string) => Promise<string>
type Body = ReadableStream<Uint8Array>

function screenWhole(screen: Screen): TransformStream<string, Uint8Array> {
  let json = ''
  return new TransformStream({
    transform(text) {
      json += text
      if (json.length > MAX_MESSAGE_BYTES) throw new Error(TOO_LARGE)
    },
    flush: async (output) => output.enqueue(Buffer.from(await screen(json))),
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
  return new TransformStream({
    async transform(text, output) {
      parser.feed(text)
      for (const item of read.splice(0)) {
        const written =
          typeof item === 'number'
            ? `retry: ${item}\n`
            : writeEvent({ ...item, data: await screen(item.data) })
        output.enqueue(Buffer.from(written))
      }
    },
  })
}

export function screenedBody(body: Body, contentType: string, screen: Screen): Body {
  const screening = /text\/event-stream/i.test(contentType) ? screenEvents(screen) : screenWhole(screen)
  return body.pipeThrough(new TextDecoderStream()).pipeThrough(screening)
}
