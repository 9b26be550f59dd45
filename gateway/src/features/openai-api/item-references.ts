/** The Vercel AI SDK sends each earlier reply as an `item_reference`, so its text is looked up here. */
import { isPrivate, type Mark, markToPassOn, mergeMarks } from '@turnkeep/contracts'
import { Effect } from 'effect'
import type { Caller } from '../../access/caller.ts'
import { notFound, refuse } from '../../access/refusal.ts'
import type { Api } from '../../core/api/handler.ts'
import { type ClientMessage, textMessage } from './parts.ts'
import { questionText } from './reply.ts'
import type { InputItem } from './response-request.ts'
import { isFromAsker, openResponses } from './stored-responses.ts'

const MAX_REFERENCES = 1000

export interface ResolvedInput {
  messages: ClientMessage[]
  /** The mark of the conversations in which the replies were written. Undefined if the input names none. */
  mark: Mark | undefined
  /** The turn that still waits for an answer to the last of the replies. */
  askingTurnId: string | undefined
}

/** An application sees all its people's replies, and may pass on ids from a browser. A private one is only its asker's. */
export const resolveReferences: (
  caller: Caller,
  user: string | undefined,
  items: InputItem[],
) => Api<ResolvedInput> = Effect.fnUntraced(function* (caller, user, items) {
  const references = items.flatMap((item) => ('role' in item ? [] : [item.id]))
  if (references.length > MAX_REFERENCES)
    return yield* refuse('invalid_request', `input: Up to ${MAX_REFERENCES} items may be references.`)
  // A reply that is sent again in full needs no text from here. The newest still gives its mark and its question.
  const newestId = items.findLast((item) => item.id?.startsWith('msg_'))?.id
  const replies = yield* openResponses(caller, 'msg', newestId ? [...references, newestId] : references)
  const messages: ClientMessage[] = []
  for (const item of items) {
    if ('role' in item) {
      messages.push(item)
      continue
    }
    const reply = replies.get(item.id)
    if (!reply) return yield* notFound('item', item.id)
    if (isPrivate(reply.audience) && !isFromAsker(caller, user, reply))
      return yield* refuse(
        'forbidden',
        'input: An item that it names was given to someone else. Send the same "user" as then.',
      )
    messages.push(textMessage('assistant', questionText({ text: reply.text ?? '', options: reply.options })))
  }
  const marks = [...replies.values()].map(({ mark }) => mark)
  const newest = replies.get(newestId ?? '')
  return {
    messages,
    mark: marks.length > 0 ? markToPassOn(mergeMarks(...marks)) : undefined,
    askingTurnId: newest?.isOpenQuestion && isFromAsker(caller, user, newest) ? newest.turnId : undefined,
  }
})
