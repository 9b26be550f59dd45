/**
 * Parses a response's server-sent events. The SDK's reader passes each through four generators, which slows a busy
 * node.
 */
import { createParser } from 'eventsource-parser'
import { APIError } from 'openai'

const LINGER_MS = 250

/** Waits briefly for the body to end. Cancelling it at once would close a connection that the next call could reuse. */
function drain(reader: ReadableStreamDefaultReader): void {
  const cancel = (): void => void reader.cancel().catch(() => {})
  const timer = setTimeout(cancel, LINGER_MS).unref()
  void reader
    .read()
    .then(({ done }) => done || cancel(), cancel)
    .then(() => clearTimeout(timer))
}

export async function* eventsOf({ body, headers }: Response): AsyncGenerator<unknown> {
  if (!body) return
  const parsed: { event?: string | undefined; data: string }[] = []
  const parser = createParser({ onEvent: (event) => parsed.push(event) })
  const [reader, decoder] = [body.getReader(), new TextDecoder()]
  let isComplete = false
  try {
    for (let isOver = false; !isOver; ) {
      const { done, value } = await reader.read()
      isOver = done
      // Some servers leave out the blank line after their last event.
      parser.feed(done ? '\n\n' : decoder.decode(value, { stream: true }))
      for (const { event, data } of parsed.splice(0)) {
        isComplete = data === '[DONE]'
        if (isComplete) return
        const chunk = parseEvent(data)
        if (event === 'error' || chunk?.error)
          throw new APIError(undefined, chunk?.error ?? chunk, undefined, headers)
        yield chunk
      }
    }
  } finally {
    if (isComplete) drain(reader)
    else reader.cancel().catch(() => {})
  }
}

function parseEvent(data: string): { error?: object } | undefined {
  try {
    return JSON.parse(data)
  } catch {
    // The error of `JSON.parse` quotes its input, which may be a user's text.
    throw new SyntaxError('An event of the response is not JSON.')
  }
}
