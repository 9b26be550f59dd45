/** Assembles a reply's draft from deltas, across connections. Each new connection sends the draft from its start. */
import type { Delta, TranscriptEvent } from '@turnkeep/contracts'

export type DraftUpdate =
  /** `text` is all that the current model call has written, and `added` is the part that is new. */
  | { kind: 'draft'; turnId: string; text: string; added: string }
  /** The last draft came from a call that failed or was cancelled. */
  | { kind: 'discard'; turnId: string }

export interface Drafts {
  add(delta: Delta): DraftUpdate[]
  /** The updates to report before this event. */
  observe(event: TranscriptEvent): DraftUpdate[]
}

const EVENTS_THAT_FINISH_DRAFT: readonly string[] = ['model.response', 'message.assistant', 'turn.waiting']
const EVENTS_THAT_DISCARD_DRAFT: readonly string[] = [
  'turn.started',
  'turn.requeued',
  'turn.failed',
  'turn.cancelled',
]

export function createDrafts(): Drafts {
  let draft: Delta | undefined

  function discard(): DraftUpdate[] {
    const updates: DraftUpdate[] = draft?.text ? [{ kind: 'discard', turnId: draft.turnId }] : []
    draft = undefined
    return updates
  }

  return {
    add(delta) {
      const updates: DraftUpdate[] = []
      if (draft?.turnId !== delta.turnId || draft.attempt !== delta.attempt) updates.push(...discard())
      // A `user` token is not sent `model.response`, so a later step is its only sign that the earlier step
      // succeeded.
      else if (draft.step !== delta.step) draft = undefined
      else if (draft.retry !== delta.retry) updates.push(...discard())

      draft ??= { ...delta, text: '' }
      const added = delta.offset > draft.text.length ? '' : delta.text.slice(draft.text.length - delta.offset)
      draft.text += added
      if (added) updates.push({ kind: 'draft', turnId: draft.turnId, text: draft.text, added })
      return updates
    },
    observe({ type, turnId }) {
      if (turnId !== draft?.turnId) return []
      if (EVENTS_THAT_FINISH_DRAFT.includes(type)) draft = undefined
      return EVENTS_THAT_DISCARD_DRAFT.includes(type) ? discard() : []
    },
  }
}
