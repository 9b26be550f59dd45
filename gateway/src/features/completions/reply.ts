/** Follows one turn on behalf of a client that can only be told more text, and never to take some back. */
import type { Delta, EventData, TranscriptEvent, Usage } from '@turnkeep/contracts'
import { Data, Deferred, Effect } from 'effect'
import type { Caller } from '../../access/caller.ts'
import { Refusal } from '../../access/refusal.ts'
import { type ApiServices, failAsRefusal, whileAuthorized } from '../../core/api/handler.ts'
import { openFeed } from '../../core/feed/feed.ts'
import { readTurnAgain } from '../../core/feed/turns.ts'
import type { Accepted } from '../../core/intake/intake.ts'

/** The message was accepted, and this response will not carry its reply. */
export class NoReply extends Data.TaggedError('NoReply')<{ status: number; code: string; detail: string }> {}

export interface Reply {
  text: string
  finish: 'stop' | 'length'
  usage: Usage
}

function obstacle(event: TranscriptEvent): NoReply | undefined {
  if (event.type === 'turn.failed') return new NoReply({ status: 502, ...event.data.error })
  if (event.type === 'turn.cancelled')
    return new NoReply({ status: 409, code: 'cancelled', detail: 'It was cancelled.' })
  return undefined
}

function approvalPending(blocking: string | null, own: string): NoReply {
  const what = blocking === own ? 'It' : `It is queued behind turn ${blocking}, which`
  const detail = `${what} waits for an approval, and goes on once that is decided.`
  return new NoReply({ status: 409, code: 'approval_pending', detail })
}

type Piece = Pick<Delta, 'step' | 'offset' | 'text'>

const restarted = new NoReply({
  status: 409,
  code: 'restarted',
  detail: 'The model had to start again after some text was streamed. The turn goes on.',
})

/** Passes on each step's text once, with a blank line between steps. `whole` is the step's committed text. */
function createTeller<E>(
  tell: (text: string) => Effect.Effect<void, E>,
): (piece: Piece, whole: boolean) => Effect.Effect<void, E | NoReply> {
  let told = { step: 0, text: '' }
  return ({ step, offset, text }, whole) => {
    const before = step === told.step ? told.text : ''
    if (whole ? !text.startsWith(before) : offset !== before.length) return restarted
    const fresh = whole ? text.slice(before.length) : text
    if (fresh === '') return Effect.void
    const gap = before === '' && told.text !== '' ? '\n\n' : ''
    told = { step, text: before + fresh }
    return tell(gap + fresh)
  }
}

/** With `tell`, text is passed on as it comes. A reply that `isChecked` against a schema comes whole, once it fits. */
export function awaitReply<E = never>(
  caller: Caller,
  { receipt: { conversationId, turnId, seq }, idleConversation }: Accepted,
  isChecked: boolean,
  tell?: (text: string) => Effect.Effect<void, E>,
): Effect.Effect<Reply, E | NoReply, ApiServices> {
  return Effect.gen(function* () {
    const done = yield* Deferred.make<Reply>()
    const reply: Reply = { text: '', finish: 'stop', usage: { inputTokens: 0, outputTokens: 0 } }
    const pass = tell ? createTeller(tell) : () => Effect.void

    const lost = Effect.mapError((refusal: Refusal) => new NoReply(refusal.toProblem()))
    const known = idleConversation && { conversation: idleConversation, openTurns: [] }
    const feed = yield* lost(failAsRefusal(openFeed(caller, conversationId, seq, known)))
    const { openTurns, lastSeq } = feed.snapshot
    const [live] = openTurns
    const services = Effect.provideContext(yield* Effect.context<ApiServices>())

    /** A turn stays parked on its child while that waits for an approval, so only its row tells. */
    const checkChildren = (id: string): Effect.Effect<void, NoReply> =>
      lost(failAsRefusal(readTurnAgain(caller, id))).pipe(
        Effect.flatMap((turn) => (turn.childNeedsApproval ? approvalPending(id, turnId) : Effect.void)),
        services,
      )

    if (live && openTurns.some(({ id }) => id === turnId)) {
      if (live.waitingFor === 'approval') return yield* approvalPending(live.id, turnId)
      if (live.waitingFor === 'child') yield* checkChildren(live.id)
    }

    /** The agent's question is this request's reply, and the next request answers it. */
    function ask({ text, options }: EventData<'question.asked'>): Effect.Effect<void, E | NoReply> {
      reply.text = [text, ...options.map((option) => `- ${option}`)].join('\n')
      return Effect.andThen(
        pass({ step: -1, offset: 0, text: reply.text }, true),
        Effect.asVoid(Deferred.succeed(done, reply)),
      )
    }

    function event(event: TranscriptEvent): Effect.Effect<void, E | NoReply> {
      if (Deferred.isDoneUnsafe(done)) return Effect.void
      // A wait from before the snapshot is over.
      if (event.type === 'turn.waiting' && event.data.for === 'approval' && event.seq > lastSeq) {
        return approvalPending(event.turnId, turnId)
      }
      const mayBeChilds =
        event.type === 'approval.requested' || (event.type === 'turn.waiting' && event.data.for === 'child')
      if (mayBeChilds && event.turnId && event.seq > lastSeq) return checkChildren(event.turnId)
      if (event.turnId !== turnId) return Effect.void
      if (event.type === 'message.assistant' && (isChecked || reply.text === '')) {
        // A command's reply comes from no model.
        reply.text = event.data.text
        return pass({ step: -1, offset: 0, text: reply.text }, true)
      }
      if (event.type === 'question.asked') return ask(event.data)
      if (event.type === 'turn.completed') return Effect.asVoid(Deferred.succeed(done, reply))
      if (event.type !== 'model.response') return obstacle(event) ?? Effect.void
      const { step, text, finish, usage } = event.data
      reply.text = text
      reply.finish = finish === 'length' ? 'length' : 'stop'
      reply.usage.inputTokens += usage?.inputTokens ?? 0
      reply.usage.outputTokens += usage?.outputTokens ?? 0
      return isChecked ? Effect.void : pass({ step, offset: 0, text }, true)
    }
    const delta = (delta: Delta): Effect.Effect<void, E | NoReply> =>
      delta.turnId === turnId && !isChecked ? pass(delta, false) : Effect.void

    // A turn that hands its conversation to another agent has given its reply by the time that the feed ends.
    const follow = Effect.catchIf(
      feed.run({ event, delta }),
      (error) => error instanceof Refusal,
      (refusal) => (Deferred.isDoneUnsafe(done) ? Deferred.await(done) : new NoReply(refusal.toProblem())),
    )
    return yield* Effect.raceFirst(follow, lost(whileAuthorized(caller, Deferred.await(done))))
  }).pipe(Effect.scoped)
}
