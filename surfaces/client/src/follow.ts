/** A conversation over server-sent events. The cursor moves only as events are handed on, so none is lost. */
import { operations, type Snapshot, type TranscriptEvent } from '@turnkeep/contracts'
import { createParser, type EventSourceMessage } from 'eventsource-parser'
import { call, requestFor } from './call.ts'
import { createDrafts, type DraftUpdate } from './drafts.ts'
import { isPassing, TurnkeepError } from './errors.ts'
import { exchange, notTurnkeep, readProblem } from './exchange.ts'
import { backoff, pause } from './retry.ts'
import type { Settings } from './settings.ts'

export type Update =
  | { kind: 'snapshot'; snapshot: Snapshot }
  | { kind: 'event'; event: TranscriptEvent }
  | DraftUpdate
  | { kind: 'disconnected'; error: TurnkeepError }
  | { kind: 'reconnected' }

/** A connection that lasted this long was a good one, and the pauses start short again. */
const STEADY_MS = 5000

/** One connection's messages, after a first one named `open`. It ends only by throwing. */
async function* listen(settings: Settings, id: string, after: number): AsyncGenerator<EventSourceMessage> {
  const request = requestFor(operations['conversations.events'], { id, after })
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

export async function* follow(settings: Settings, id: string, after: number): AsyncGenerator<Update, void> {
  yield { kind: 'snapshot', snapshot: await call(settings, 'conversations.get', { id }) }
  const drafts = createDrafts()
  let cursor = after
  let failures = 0
  let connected = true

  while (true) {
    const [since, from] = [performance.now(), cursor]
    try {
      for await (const { event: name = 'message', data } of listen(settings, id, cursor)) {
        if (name === 'open' && !connected) {
          connected = true
          yield { kind: 'reconnected' }
        } else if (name === 'delta') {
          yield* drafts.add(JSON.parse(data))
        } else if (name === 'message') {
          const event: TranscriptEvent = JSON.parse(data)
          cursor = event.seq
          yield* drafts.observe(event)
          yield { kind: 'event', event }
        }
      }
    } catch (error) {
      // The snapshot showed that the URL is right, so any 5xx is a server or a proxy in trouble.
      const isOutage = error instanceof TurnkeepError && (error.status ?? 0) >= 500
      if (!isOutage && !isPassing(error)) throw error
      if (cursor > from || performance.now() - since > STEADY_MS) failures = 0
      if (connected) yield { kind: 'disconnected', error }
      connected = false
      await pause(backoff(failures++, error), settings.signal)
    }
  }
}
