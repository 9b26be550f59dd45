import type { Client, FollowUpdate } from '@turnkeep/client'
import { onTestFinished } from 'vitest'
import { until } from '../rig/until.ts'

/** Follows a conversation in the background and keeps every update. */
export function watch(client: Client, conversationId: string, after?: number) {
  const updates: FollowUpdate[] = []
  const stop = new AbortController()
  /** Resolves with what ended it. */
  const ended = (async () => {
    for await (const update of client.follow(conversationId, { after, signal: stop.signal }))
      updates.push(update)
  })().catch((error) => error)
  onTestFinished(() => stop.abort())
  const events = () => updates.flatMap((update) => (update.kind === 'event' ? [update.event] : []))
  return {
    updates,
    ended,
    stop,
    events,
    /** Each piece of provisional text, with "|" for a discard. */
    pieces: () =>
      updates
        .map((update) => (update.kind === 'draft' ? update.added : update.kind === 'discard' ? '|' : ''))
        .join(''),
    drafted: (text: string) =>
      until(`the draft is "${text}"`, () =>
        updates.some((update) => update.kind === 'draft' && update.text === text),
      ),
    saw: (kind: FollowUpdate['kind']) =>
      until(`it is ${kind}`, () => updates.some((update) => update.kind === kind)),
    completed: (count = 1) =>
      until(
        'the turn has completed',
        () => events().filter(({ type }) => type === 'turn.completed').length >= count,
      ),
  }
}
