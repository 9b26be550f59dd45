/**
 * Follows a conversation over server-sent events. The cursor advances only as events are yielded, so none is lost.
 */
import { operations, type Snapshot, type TranscriptEvent } from '@turnkeep/contracts'
import { call, requestFor } from './call.ts'
import { createDrafts, type DraftUpdate } from './drafts.ts'
import type { TurnkeepError } from './errors.ts'
import { backoff, pause } from './retry.ts'
import type { Settings } from './settings.ts'
import { isWorthReconnecting, listen, MIN_STABLE_CONNECTION_MS } from './stream.ts'

export type FollowUpdate =
  | { kind: 'snapshot'; snapshot: Snapshot }
  | { kind: 'event'; event: TranscriptEvent }
  | DraftUpdate
  | { kind: 'disconnected'; error: TurnkeepError }
  | { kind: 'reconnected' }

export async function* follow(
  settings: Settings,
  id: string,
  after: number,
): AsyncGenerator<FollowUpdate, void> {
  yield { kind: 'snapshot', snapshot: await call(settings, 'conversations.get', { id }) }
  const drafts = createDrafts()
  let cursor = after
  let failures = 0
  let connected = true

  while (true) {
    const [connectedAt, cursorAtConnect] = [performance.now(), cursor]
    const request = requestFor(operations['conversations.events'], { id, after: cursor })
    try {
      for await (const { event: name = 'message', data } of listen(settings, request)) {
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
      if (!isWorthReconnecting(error)) throw error
      if (cursor > cursorAtConnect || performance.now() - connectedAt > MIN_STABLE_CONNECTION_MS) failures = 0
      if (connected) yield { kind: 'disconnected', error }
      connected = false
      await pause(backoff(failures++, error), settings.signal)
    }
  }
}
