import { createParser, type EventSourceMessage } from 'eventsource-parser'
import { isPassing, TurnkeepError } from './errors.ts'
import { type ApiRequest, exchange, notTurnkeep, readProblem } from './exchange.ts'
import type { Settings } from './settings.ts'

/** A connection that lasted this long was a good one, and the pauses start short again. */
export const STEADY_MS = 5000

/** One connection's server-sent events, after a first one named `open`. It ends only by throwing. */
export async function* listen(
  settings: Settings,
  request: Omit<ApiRequest, 'accept'>,
): AsyncGenerator<EventSourceMessage> {
  const messages: EventSourceMessage[] = [{ event: 'open', data: '' }]
  const parser = createParser({ onEvent: (message) => messages.push(message) })
  for await (const piece of exchange(settings, { ...request, accept: 'text/event-stream' })) {
    parser.feed(piece)
    for (const message of messages.splice(0)) {
      settings.signal?.throwIfAborted()
      if (message.event === 'problem') throw readProblem(message.data) ?? notTurnkeep(settings.url)
      yield message
    }
  }
  throw new TurnkeepError({ code: 'unreachable', detail: `Turnkeep at ${settings.url} closed the stream.` })
}

/** Any 5xx on a stream is a server or a proxy in trouble. */
export function isWorthReconnecting(error: unknown): error is TurnkeepError {
  return (error instanceof TurnkeepError && (error.status ?? 0) >= 500) || isPassing(error)
}
