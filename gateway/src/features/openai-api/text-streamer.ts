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
  /** Tells the reader why nothing comes, once between two pieces of text. */
  announceApproval(): Effect.Effect<void, E>
}

const APPROVAL_NOTE = '[Waiting for an approval.]'

export const noStreamer: TextStreamer<never> = { add: () => Effect.void, announceApproval: () => Effect.void }

/**
 * Streams each step's text exactly once, with a blank line between steps. A piece is either a live delta or, with
 * `isCommitted`, the step's full text, of which only the part that is still unsent is streamed.
 */
export function createTextStreamer<E>(sendText: (text: string) => Effect.Effect<void, E>): TextStreamer<E> {
  let sent = { step: 0, text: '' }
  let lastSent: 'nothing' | 'text' | 'note' = 'nothing'
  function announceApproval(): Effect.Effect<void, E> {
    if (lastSent === 'note') return Effect.void
    const separator = lastSent === 'text' ? '\n\n' : ''
    lastSent = 'note'
    return sendText(separator + APPROVAL_NOTE)
  }
  const add: TextStreamer<E>['add'] = ({ step, offset, text }, isCommitted) => {
    const alreadySent = step === sent.step ? sent.text : ''
    if (isCommitted ? !text.startsWith(alreadySent) : offset !== alreadySent.length) return restarted
    const unsent = isCommitted ? text.slice(alreadySent.length) : text
    if (unsent === '') return Effect.void
    const separator = alreadySent === '' && lastSent !== 'nothing' ? '\n\n' : ''
    lastSent = 'text'
    sent = { step, text: alreadySent + unsent }
    return sendText(separator + unsent)
  }
  return { add, announceApproval }
}
