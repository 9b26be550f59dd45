import { createParser, type EventSourceMessage } from 'eventsource-parser'
import { isTransient, TurnkeepError } from './errors.ts'
import { type ApiRequest, exchange, notTurnkeepError, readProblem } from './exchange.ts'
import type { Settings } from './settings.ts'

/** After a connection that lasted this long, the back-off starts again from the beginning. */
export const MIN_STABLE_CONNECTION_MS = 5000

/** Yields an event named `open`, and then one connection's server-sent events. It ends only by throwing. */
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
      if (message.event === 'problem') throw readProblem(message.data) ?? notTurnkeepError(settings.url)
      yield message
    }
  }
  throw new TurnkeepError({ code: 'unreachable', detail: `Turnkeep at ${settings.url} closed the stream.` })
}

/** On a stream any 5xx counts too, since it comes from a server or a proxy that may recover. */
export function isWorthReconnecting(error: unknown): error is TurnkeepError {
  return (error instanceof TurnkeepError && (error.status ?? 0) >= 500) || isTransient(error)
}
