/**
 * Deltas can be lost, repeated or late. This filter makes one subscriber's deltas contiguous, and drops those that
 * are out of date.
 */
import type { Delta, TranscriptEvent } from '@turnkeep/contracts'
import type { TurnRow } from '@turnkeep/db'

export interface DeltaFilter {
  /** Must be told of every event after the snapshot, in order. */
  observe(event: TranscriptEvent): void
  /** Whether the transcript so far has announced the delta's attempt as the live one. */
  knows(delta: Delta): boolean
  /** The part that is new to the subscriber, if any; `gap` when text before it is missing. */
  admit(delta: Delta): Delta | 'gap' | undefined
}

const ENDS_ATTEMPT = new Set([
  'turn.requeued',
  'turn.waiting',
  'turn.completed',
  'turn.failed',
  'turn.cancelled',
])

export function createDeltaFilter(
  running: Pick<TurnRow, 'id' | 'attempt' | 'steps'> | undefined,
): DeltaFilter {
  let live = running && { id: running.id, attempt: running.attempt, steps: running.steps }
  let call = { step: 0, retry: 0, length: 0 }
  const knows = (delta: Delta): boolean => delta.turnId === live?.id && delta.attempt === live.attempt

  return {
    knows,
    observe(event) {
      if (event.type === 'turn.started' && event.turnId !== null) {
        live = { id: event.turnId, attempt: event.data.attempt, steps: 0 }
        call = { step: 0, retry: 0, length: 0 }
      } else if (event.turnId !== live?.id) return
      else if (event.type === 'model.response') live.steps = event.data.step
      else if (ENDS_ATTEMPT.has(event.type)) live = undefined
    },
    admit(delta) {
      const { step, retry, offset, text } = delta
      const order = step - call.step || retry - call.retry
      if (!live || !knows(delta) || step <= live.steps || order < 0) return undefined
      if (order > 0) call = { step, retry, length: 0 }
      if (offset > call.length) return 'gap'
      const fresh = { ...delta, offset: call.length, text: text.slice(call.length - offset) }
      call.length += fresh.text.length
      return fresh.text === '' ? undefined : fresh
    },
  }
}
