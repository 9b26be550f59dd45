/** Follows one turn until it has a reply. */
import type { Delta, EventData, TranscriptEvent, Usage } from '@turnkeep/contracts'
import { sumCallsOfTurn, type TurnRow } from '@turnkeep/db'
import { Deferred, Effect } from 'effect'
import type { Caller } from '../../access/caller.ts'
import { Refusal } from '../../access/refusal.ts'
import { type ApiServices, failAsRefusal, whileAuthorized } from '../../core/api/handler.ts'
import { query, retryWhileUnavailable } from '../../core/database/store.ts'
import { openFeed } from '../../core/feed/feed.ts'
import { readTurnAgain, waitOf } from '../../core/feed/turns.ts'
import type { Accepted } from '../../core/intake/intake.ts'
import { type ConnectionWait, describeConnectionWaits } from './connections.ts'
import { NoReply } from './errors.ts'
import { withdrawQuestion } from './questions.ts'
import { createTextStreamer, noStreamer, type TextStreamer } from './text-streamer.ts'

export interface Reply {
  text: string
  finish: 'stop' | 'length'
  usage: Usage
  /** A provider gave no count, so `usage` is what the turn's calls were booked at. */
  isEstimated: boolean
}

export interface ReplyOptions {
  /** The reply is sent in one piece, after it has been checked against its schema. */
  hasSchema: boolean
  /** Otherwise a wait for an approval or a connection ends the request, though not the turn. */
  waitsForApproval: boolean
  /** The client's next request can reach this conversation. Otherwise a question ends the turn. */
  canAnswerQuestion: boolean
}

/** The status of a `NoReply` whose turn has failed. */
export const TURN_FAILED = 502

export function questionText({ text, options }: Omit<EventData<'question.asked'>, 'actionId'>): string {
  return [text, ...options.map((option) => `- ${option}`)].join('\n')
}

function failureOf(event: TranscriptEvent): NoReply | undefined {
  if (event.type === 'turn.failed') return new NoReply({ status: TURN_FAILED, ...event.data.error })
  if (event.type === 'turn.cancelled')
    return new NoReply({ status: 409, code: 'cancelled', detail: 'It was cancelled.' })
  return undefined
}

const subjectOf = (blockingTurnId: string | null, ownTurnId: string): string =>
  blockingTurnId === ownTurnId ? 'It' : `It is queued behind turn ${blockingTurnId}, which`

function connectionPending(blockingTurnId: string, ownTurnId: string, waits: ConnectionWait[]): NoReply {
  const needs = waits.map(({ what }) => what).join(' and for ')
  const sentence = `${subjectOf(blockingTurnId, ownTurnId)} waits for ${needs}, and then goes on by itself.`
  const detail = [sentence, ...waits.flatMap(({ invitation }) => invitation ?? [])].join(' ')
  return new NoReply({ status: 409, code: 'connection_pending', detail })
}

function approvalPending(blockingTurnId: string | null, ownTurnId: string): NoReply {
  const detail = `${subjectOf(blockingTurnId, ownTurnId)} waits for an approval, and goes on once that is decided.`
  return new NoReply({ status: 409, code: 'approval_pending', detail })
}

/** A child's events are among these, as they are copied to its parent's conversation. */
function mayBeginWait({ type, data }: TranscriptEvent): boolean {
  if (type === 'turn.waiting') return data.for === 'child' || data.for === 'connection'
  return type === 'approval.requested' || type === 'approval.closed' || type === 'connection.requested'
}

/** With `sendText`, text is streamed as it arrives. */
export function awaitReply<E = never>(
  caller: Caller,
  { receipt: { conversationId, turnId, seq }, workspaceId, idleConversation }: Accepted,
  { hasSchema, waitsForApproval, canAnswerQuestion }: ReplyOptions,
  sendText?: (text: string) => Effect.Effect<void, E>,
): Effect.Effect<Reply, E | NoReply, ApiServices> {
  return Effect.gen(function* () {
    const done = yield* Deferred.make<Reply>()
    const reply: Reply = {
      text: '',
      finish: 'stop',
      usage: { inputTokens: 0, outputTokens: 0 },
      isEstimated: false,
    }
    const streamer: TextStreamer<E> = sendText ? createTextStreamer(sendText) : noStreamer
    const streamText = streamer.add

    function onApproval(blockingTurnId: string | null): Effect.Effect<void, E | NoReply> {
      if (!waitsForApproval) return approvalPending(blockingTurnId, turnId)
      return hasSchema ? Effect.void : streamer.announce('[Waiting for an approval.]')
    }

    const asNoReply = Effect.mapError((refusal: Refusal) => new NoReply(refusal.toProblem()))
    const known = idleConversation && { conversation: idleConversation, openTurns: [] }
    const feed = yield* asNoReply(failAsRefusal(openFeed(caller, conversationId, seq, known)))
    const { openTurns, lastSeq } = feed.snapshot
    const [live] = openTurns
    const withServices = Effect.provideContext(yield* Effect.context<ApiServices>())

    /** The connections that have been announced since one was last closed. */
    const announced = new Set<string>()
    const onConnection = Effect.fnUntraced(function* (blocking: TurnRow) {
      const waits = yield* withServices(asNoReply(failAsRefusal(describeConnectionWaits(caller, blocking))))
      const isStreaming = sendText !== undefined && !hasSchema
      // Only a stream can show a link and stay open.
      const mustEnd = !waitsForApproval || (!isStreaming && waits.some(({ invitation }) => invitation))
      if (mustEnd && waits.length > 0) return yield* connectionPending(blocking.id, turnId, waits)
      for (const { what, invitation } of isStreaming ? waits : []) {
        if (announced.has(what)) continue
        announced.add(what)
        yield* streamer.announce([`[Waiting for ${what}.]`, invitation].join(' ').trim())
      }
    })

    /** While a child needs a person, its parent's own status still says that it waits for the child. So it is read again. */
    const checkWait = (id: string): Effect.Effect<void, E | NoReply> =>
      asNoReply(failAsRefusal(readTurnAgain(caller, id))).pipe(
        Effect.flatMap((turn): Effect.Effect<void, E | NoReply> => {
          if (turn.childNeedsApproval) return onApproval(id)
          return waitOf(turn) === 'connection' ? onConnection(turn) : Effect.void
        }),
        withServices,
      )

    if (live && openTurns.some(({ id }) => id === turnId)) {
      if (live.waitingFor === 'approval') yield* onApproval(live.id)
      if (live.waitingFor === 'child' || live.waitingFor === 'connection') yield* checkWait(live.id)
    }

    /** The agent's question is this request's reply, and the next request answers it. */
    function replyWithQuestion(question: EventData<'question.asked'>): Effect.Effect<void, E | NoReply> {
      reply.text = questionText(question)
      const withdrawing = canAnswerQuestion
        ? Effect.void
        : withServices(asNoReply(failAsRefusal(withdrawQuestion(caller, turnId))))
      return withdrawing.pipe(
        Effect.andThen(() => streamText({ step: -1, offset: 0, text: reply.text }, true)),
        Effect.andThen(Effect.asVoid(Deferred.succeed(done, reply))),
      )
    }

    function onEvent(event: TranscriptEvent): Effect.Effect<void, E | NoReply> {
      if (Deferred.isDoneUnsafe(done)) return Effect.void
      // A wait that began before the snapshot has ended, or the check above would have found it.
      if (event.type === 'turn.waiting' && event.data.for === 'approval' && event.seq > lastSeq) {
        return onApproval(event.turnId)
      }
      if (event.type === 'connection.closed') announced.clear()
      if (mayBeginWait(event) && event.turnId && event.seq > lastSeq) return checkWait(event.turnId)
      if (event.turnId !== turnId) return Effect.void
      if (event.type === 'message.assistant' && (hasSchema || reply.text === '')) {
        // A command's reply comes from no model.
        reply.text = event.data.text
        return streamText({ step: -1, offset: 0, text: reply.text }, true)
      }
      if (event.type === 'question.asked') return replyWithQuestion(event.data)
      if (event.type === 'turn.completed') return Effect.asVoid(Deferred.succeed(done, reply))
      if (event.type !== 'model.response') return failureOf(event) ?? Effect.void
      const { step, text, finish, usage } = event.data
      reply.text = text
      reply.finish = finish === 'length' ? 'length' : 'stop'
      reply.isEstimated ||= !usage || usage.inputTokens + usage.outputTokens <= 0
      reply.usage.inputTokens += usage?.inputTokens ?? 0
      reply.usage.outputTokens += usage?.outputTokens ?? 0
      reply.usage.cacheReadTokens = (reply.usage.cacheReadTokens ?? 0) + (usage?.cacheReadTokens ?? 0)
      return hasSchema ? Effect.void : streamText({ step, offset: 0, text }, true)
    }
    const onDelta = (delta: Delta): Effect.Effect<void, E | NoReply> =>
      delta.turnId === turnId && !hasSchema ? streamText(delta, false) : Effect.void

    // A turn that hands its conversation to another agent has given its reply by the time that the feed ends.
    const follow = Effect.catchIf(
      feed.run({ event: onEvent, delta: onDelta }),
      (error) => error instanceof Refusal,
      (refusal) => (Deferred.isDoneUnsafe(done) ? Deferred.await(done) : new NoReply(refusal.toProblem())),
    )
    yield* Effect.raceFirst(follow, asNoReply(whileAuthorized(caller, Deferred.await(done))))
    if (!reply.isEstimated) return reply
    const turn = { id: turnId, conversationId, workspaceId }
    return { ...reply, usage: yield* retryWhileUnavailable(query((db) => sumCallsOfTurn(db, turn))) }
  }).pipe(Effect.scoped)
}
