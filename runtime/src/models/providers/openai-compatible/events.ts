/** The events of a response. The SDK's own reader passes each through four generators, which a busy node feels. */
import { createParser } from 'eventsource-parser'
import { APIError } from 'openai'

const LINGER_MS = 250

/** To cancel a body just before its end would close a connection that the next call could use. */
function letEnd(reader: ReadableStreamDefaultReader): void {
  const cancel = (): void => void reader.cancel().catch(() => {})
  const late = setTimeout(cancel, LINGER_MS).unref()
  void reader
    .read()
    .then(({ done }) => done || cancel(), cancel)
    .then(() => clearTimeout(late))
}

export async function* eventsOf({ body, headers }: Response): AsyncGenerator<unknown> {
  if (!body) return
  const due: { event?: string | undefined; data: string }[] = []
  const parser = createParser({ onEvent: (event) => due.push(event) })
  const [reader, decoder] = [body.getReader(), new TextDecoder()]
  let isComplete = false
  try {
    for (let isOver = false; !isOver; ) {
      const { done, value } = await reader.read()
      isOver = done
      // Some servers leave out the blank line after their last event.
      parser.feed(done ? '\n\n' : decoder.decode(value, { stream: true }))
      for (const { event, data } of due.splice(0)) {
        isComplete = data === '[DONE]'
        if (isComplete) return
        const chunk = parseEvent(data)
        if (event === 'error' || chunk?.error)
          throw new APIError(undefined, chunk?.error ?? chunk, undefined, headers)
        yield chunk
      }
    }
  } finally {
    if (isComplete) letEnd(reader)
    else reader.cancel().catch(() => {})
  }
}

function parseEvent(data: string): { error?: object } | undefined {
  try {
    return JSON.parse(data)
  } catch {
    // JSON's own error quotes the text, which may be someone's.
    throw new SyntaxError('An event of the response is not JSON.')
  }
}
