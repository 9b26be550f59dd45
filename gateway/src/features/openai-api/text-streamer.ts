/**
 * A stream in OpenAI's formats can add text but never take any back, so the request fails if the model has to start
 * again after some text was streamed.
 */
import type { Delta } from '@turnkeep/contracts'
import { Effect } from 'effect'
import { NoReply } from './errors.ts'

type TextPiece = Pick<Delta, 'step' | 'offset' | 'text'>

const restarted = new NoReply({
  status: 409,
  code: 'restarted',
  detail: 'The model had to start again after some text was streamed. The turn goes on.',
})

export interface TextStreamer<E> {
  add(piece: TextPiece, isCommitted: boolean): Effect.Effect<void, E | NoReply>
  /** Tells the reader why nothing comes, with each note once between two pieces of text. */
  announce(note: string): Effect.Effect<void, E>
}

export const noStreamer: TextStreamer<never> = { add: () => Effect.void, announce: () => Effect.void }

/**
 * Streams each step's text exactly once, with a blank line between steps. A piece is either a live delta or, with
 * `isCommitted`, the step's full text, of which only the part that is still unsent is streamed.
 */
export function createTextStreamer<E>(sendText: (text: string) => Effect.Effect<void, E>): TextStreamer<E> {
  let sent = { step: 0, text: '' }
  let hasSent = false
  const notesSinceText = new Set<string>()
  function announce(note: string): Effect.Effect<void, E> {
    if (notesSinceText.has(note)) return Effect.void
    notesSinceText.add(note)
    const separator = hasSent ? '\n\n' : ''
    hasSent = true
    return sendText(separator + note)
  }
  const add: TextStreamer<E>['add'] = ({ step, offset, text }, isCommitted) => {
    const alreadySent = step === sent.step ? sent.text : ''
    if (isCommitted ? !text.startsWith(alreadySent) : offset !== alreadySent.length) return restarted
    const unsent = isCommitted ? text.slice(alreadySent.length) : text
    if (unsent === '') return Effect.void
    const separator = alreadySent === '' && hasSent ? '\n\n' : ''
    hasSent = true
    notesSinceText.clear()
    sent = { step, text: alreadySent + unsent }
    return sendText(separator + unsent)
  }
  return { add, announce }
}
