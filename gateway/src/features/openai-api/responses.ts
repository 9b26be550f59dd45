/** The routes of OpenAI's Responses API: create a response, read it again, and cancel it. */
import { everyone, senders } from '@turnkeep/contracts'
import { type StoredReply, sumCallsOfTurn } from '@turnkeep/db'
import { Effect } from 'effect'
import type { Caller } from '../../access/caller.ts'
import { refuse } from '../../access/refusal.ts'
import { streamEvents } from '../../core/api/event-stream.ts'
import { type Api, permitRequest } from '../../core/api/handler.ts'
import { type Exchange, jsonResponse } from '../../core/api/respond.ts'
import type { AuthenticatedRoute } from '../../core/api/route.ts'
import { query } from '../../core/database/store.ts'
import type { Accepted } from '../../core/intake/intake.ts'
import { cancelTurn } from '../turns/cancel.ts'
import { errorOfTurn, renderNoReply } from './errors.ts'
import { resolveReferences } from './item-references.ts'
import { submitAfter } from './previous-response.ts'
import { withdrawQuestion } from './questions.ts'
import { awaitReply, questionText, type ReplyOptions, TURN_FAILED } from './reply.ts'
import { splitChat } from './request.ts'
import { createResponseEvents, type Outcome, type ResponseHead, responseObject } from './response-objects.ts'
import { instructionsOf, ResponseRequest } from './response-request.ts'
import type { ReplyFormat } from './route.ts'
import { idOf, openResponse } from './stored-responses.ts'
import { submit, userOf } from './submit.ts'

function streamResponse(
  exchange: Exchange,
  caller: Caller,
  { head, accepted, options }: { head: ResponseHead; accepted: Accepted; options: ReplyOptions },
): Api<Response> {
  return streamEvents(exchange, (send) => {
    const events = createResponseEvents(head, send)
    return events.begin().pipe(
      Effect.andThen(awaitReply(caller, accepted, options, events.addText)),
      Effect.flatMap(events.finish),
      Effect.catchTag('NoReply', (failure) =>
        events.fail(
          errorOfTurn(exchange, accepted.receipt, failure).body.error,
          failure.status === TURN_FAILED,
        ),
      ),
    )
  })
}

export const responses: ReplyFormat<ResponseRequest> = {
  schema: ResponseRequest,

  submit: Effect.fnUntraced(function* (client, request) {
    const { model: agent, text, previous_response_id: previousId } = request
    const user = userOf(client, request.user)
    const isThreadHeld = client.headers['Turnkeep-Thread'] !== undefined
    if (previousId && isThreadHeld)
      return yield* refuse(
        'invalid_request',
        'Give either "previous_response_id" or the header Turnkeep-Thread.',
      )
    // A held thread reads only the last message, and has its own question to answer.
    const items = isThreadHeld ? request.input.filter((item) => 'role' in item) : request.input
    const { messages, mark, askingTurnId } = yield* resolveReferences(client.caller, user, items)
    const chat = yield* splitChat('input', [...instructionsOf(request), ...messages])
    const submission = {
      ...chat,
      agent,
      mark,
      user,
      outputSchema: text?.format ?? undefined,
    }
    if (previousId) return yield* submitAfter(client, submission, previousId)
    if (askingTurnId && !isThreadHeld) yield* withdrawQuestion(client.caller, askingTurnId)
    return yield* submit(client, submission)
  }),

  respond(exchange, { caller, headers }, request, accepted) {
    const { receipt, isOwnConversation } = accepted
    const { instructions = null, previous_response_id = null, background = false } = request
    // An error has no other place for the id by which the reply can be read later.
    exchange.env.outgoing.setHeader('x-response-id', idOf('resp', receipt))
    const echo = { instructions, previous_response_id, background }
    const head = { ...receipt, agent: request.model, createdAt: new Date(), echo }
    const options = {
      hasSchema: Boolean(request.text?.format),
      waitsForApproval: headers['Turnkeep-Approval'] === 'wait',
      // With `store: false`, a client says that it will not name this response again.
      canAnswerQuestion: !isOwnConversation || request.store !== false,
    }
    if (request.stream) return streamResponse(exchange, caller, { head, accepted, options })
    if (background)
      return Effect.sync(() => jsonResponse(exchange, responseObject(head, { status: 'queued' })))
    return Effect.match(awaitReply(caller, accepted, options), {
      onFailure: (failure) => renderNoReply(exchange, receipt, failure),
      onSuccess: (reply) => jsonResponse(exchange, responseObject(head, { status: 'replied', reply })),
    })
  },
}

const outcomeOf = Effect.fnUntraced(function* (stored: StoredReply) {
  const { turnId: id, conversationId, workspaceId, text, options, status, error } = stored
  if (text === null) {
    if (error)
      return { status: 'failed', error: { code: error.code, message: error.detail } } satisfies Outcome
    return {
      status: status === 'queued' || status === 'cancelled' ? status : 'in_progress',
    } satisfies Outcome
  }
  const usage = yield* query((db) => sumCallsOfTurn(db, { id, conversationId, workspaceId }))
  const finish = stored.finish === 'length' ? 'length' : 'stop'
  return {
    status: 'replied',
    reply: { text: questionText({ text, options }), finish, usage, isEstimated: usage.isEstimated },
  } satisfies Outcome
})

function respondWithStored(exchange: Exchange, stored: StoredReply): Api<Response> {
  return Effect.map(outcomeOf(stored), (outcome) => jsonResponse(exchange, responseObject(stored, outcome)))
}

export const getResponse: AuthenticatedRoute = Effect.fnUntraced(function* (exchange, caller) {
  yield* permitRequest(caller, everyone)
  const stored = yield* openResponse(caller, exchange.req.param('id') ?? '')
  if (exchange.req.query('stream') !== 'true') return yield* respondWithStored(exchange, stored)
  // Deltas are not stored, so a second stream has other events than the first.
  if (exchange.req.query('starting_after') !== undefined)
    return yield* refuse('invalid_request', 'starting_after: A stream always starts again at the beginning.')
  const { conversationId, workspaceId, turnId, seq, hasSchema } = stored
  const accepted = { workspaceId, receipt: { conversationId, turnId, seq, duplicate: true } }
  const options = { hasSchema, waitsForApproval: true, canAnswerQuestion: true }
  return yield* streamResponse(exchange, caller, { head: stored, accepted, options })
})

export const cancelResponse: AuthenticatedRoute = Effect.fnUntraced(function* (exchange, caller) {
  yield* permitRequest(caller, senders)
  const id = exchange.req.param('id') ?? ''
  yield* cancelTurn(caller, (yield* openResponse(caller, id)).turnId)
  return yield* respondWithStored(exchange, yield* openResponse(caller, id))
})
