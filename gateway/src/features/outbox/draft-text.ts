import type { Delta } from '@turnkeep/contracts'
import type { DeliveryRow } from '@turnkeep/db'
import { Effect, type Scope } from 'effect'
import { Hints } from '../../core/hints/hints.ts'

const ASK_AGAIN_MS = 1000

export interface DraftText {
  /** Of the latest model call, so that talk between tool calls replaces what came before. */
  text: string
  /** When the turn's first text came, by `performance.now()`. */
  beganAt: number
}

/** Gathers a turn's deltas, which can be lost, repeated or late. */
export const followDraft: (
  delivery: DeliveryRow,
  onFirstText: () => void,
) => Effect.Effect<DraftText, never, Hints | Scope.Scope> = Effect.fnUntraced(
  function* (delivery, onFirstText) {
    const hints = yield* Hints
    const key = delivery.conversationId ?? ''
    const live: DraftText = { text: '', beganAt: 0 }
    let call: Pick<Delta, 'attempt' | 'step' | 'retry'> = { attempt: 0, step: 0, retry: 0 }
    let askedAt = Number.NEGATIVE_INFINITY

    function askForDraft(): void {
      if (performance.now() - askedAt < ASK_AGAIN_MS) return
      askedAt = performance.now()
      hints.publish({ kind: 'draftWanted', key })
    }

    yield* hints.listen('delta', key, ({ delta }) => {
      const order = delta.attempt - call.attempt || delta.step - call.step || delta.retry - call.retry
      if (delta.turnId !== delivery.turnId || order < 0) return
      const before = order > 0 ? '' : live.text
      if (delta.offset > before.length) return askForDraft()
      call = delta
      live.text = before + delta.text.slice(before.length - delta.offset)
      if (live.beganAt > 0) return
      live.beganAt = performance.now()
      onFirstText()
    })
    askForDraft()
    return live
  },
)
