/** Turns a model's stream into deltas: coalesced, small enough for a notification, and never stored. */
import type { Delta } from '@turnkeep/contracts'
import { cleanText, type TurnRef } from '@turnkeep/db'
import type { Draft } from '@turnkeep/runtime'
import { Effect, type Scope } from 'effect'
import { Hints } from '../hints/hints.ts'

const MIN_PAUSE_MS = 40
/**
 * With many drafts open, each pauses longer between deltas, so that relaying them does not take all of the
 * process's time.
 */
const MAX_DELTAS_PER_SECOND = 2500
let openInProcess = 0
const pauseMs = (): number => Math.max(MIN_PAUSE_MS, (openInProcess * 1000) / MAX_DELTAS_PER_SECOND)

/** JSON spends at most six bytes on a code unit. */
const MAX_DELTA_CODE_UNITS = 1200

const endsInHalfAPair = (text: string): boolean => /[\ud800-\udbff]$/.test(text)

function createDraft(send: (part: Pick<Delta, 'offset' | 'text'>) => void): Draft & { resend(): void } {
  let text = ''
  let sent = 0
  let pause: NodeJS.Timeout | undefined
  let ended = false
  openInProcess++

  function flush(): void {
    while (true) {
      const slice = text.slice(sent, sent + MAX_DELTA_CODE_UNITS)
      const part = endsInHalfAPair(slice) ? slice.slice(0, -1) : slice
      if (part === '') return
      // The transcript's text is cleaned the same way, and the two must match.
      send({ offset: sent, text: cleanText(part) })
      sent += part.length
    }
  }

  /** Text goes out at once after a quiet spell, and otherwise when the pause is over. */
  function flushSoon(): void {
    if (pause || ended || sent === text.length) return
    flush()
    pause = setTimeout(() => {
      pause = undefined
      flushSoon()
    }, pauseMs())
  }

  return {
    write(more) {
      text += more
      flushSoon()
    },
    resend() {
      sent = 0
      flushSoon()
    },
    end() {
      if (ended) return
      flush()
      openInProcess--
      ended = true
      clearTimeout(pause)
    },
  }
}

/**
 * Returns the function that opens a draft for each model call of an attempt. A subscriber who joins half-way is
 * sent the text so far.
 */
export const openDrafts = Effect.fnUntraced(function* (
  turn: TurnRef,
): Effect.fn.Return<(step: number) => Draft, never, Hints | Scope.Scope> {
  const hints = yield* Hints
  const { id: turnId, conversationId, attempt } = turn
  let current: { step: number; retry: number; draft: ReturnType<typeof createDraft> } | undefined
  yield* hints.listen('draftWanted', conversationId, () => current?.draft.resend())

  return (step) => {
    const retry = current?.step === step ? current.retry + 1 : 0
    const draft = createDraft((part) => {
      const delta = { conversationId, turnId, attempt, step, retry, ...part }
      hints.publish({ kind: 'delta', key: conversationId, delta })
    })
    current = { step, retry, draft }
    return draft
  }
})
