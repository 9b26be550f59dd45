/** Each Chat Completions request becomes an ordinary message and turn. The request's `model` names the agent. */
import { everyone, type Receipt, senders } from '@turnkeep/contracts'
import { Effect } from 'effect'
import { agentsOf, type Caller, chooseAgent, type NamedAgent } from '../../access/caller.ts'
import { type Refusal, refuse } from '../../access/refusal.ts'
import { streamEvents } from '../../core/api/event-stream.ts'
import type { Api } from '../../core/api/handler.ts'
import { permitRequest } from '../../core/api/handler.ts'
import { checkInput } from '../../core/api/input.ts'
import type { Exchange } from '../../core/api/respond.ts'
import { jsonResponse, refusalHeaders } from '../../core/api/respond.ts'
import { type AuthenticatedRoute, authenticated, readJson } from '../../core/api/route.ts'
import type { Feature } from '../../core/feature.ts'
import type { Accepted } from '../../core/intake/intake.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { acceptMessage } from '../messages/send.ts'
import { awaitReply, type NoReply, type Reply } from './reply.ts'
import { CompletionHeaders, CompletionRequest, toMessage } from './request.ts'

function errorBody({ status, code, detail }: Pick<NoReply, 'status' | 'code' | 'detail'>): object {
  const type = status < 500 ? 'invalid_request_error' : 'server_error'
  return { error: { message: detail, type, code, param: null }, code, detail }
}

function renderRefusal(exchange: Exchange, refusal: Refusal): Response {
  const problem = refusal.toProblem()
  if (problem.status === 409) forbidRetry(exchange)
  return jsonResponse(exchange, errorBody(problem), problem.status, refusalHeaders(refusal))
}

const noReplyBody = ({ turnId }: Receipt, { status, code, detail }: NoReply): object =>
  errorBody({ status, code, detail: `Turn ${turnId}: ${detail}` })

/** Once a message may have been accepted, a client that retried by itself would start a second turn. */
function forbidRetry({ env: { outgoing } }: Exchange): void {
  outgoing.setHeader('x-should-retry', 'false')
}

function usageOf({ usage: { inputTokens, outputTokens }, isEstimated }: Reply): object {
  return {
    prompt_tokens: inputTokens,
    completion_tokens: outputTokens,
    total_tokens: inputTokens + outputTokens,
    ...(isEstimated && { estimated: true }),
  }
}

function commonFieldsOf({ model }: CompletionRequest, { turnId }: Receipt, object: string): object {
  return { id: `chatcmpl-${turnId}`, object, created: Math.floor(Date.now() / 1000), model }
}

function respondAtOnce(
  exchange: Exchange,
  caller: Caller,
  request: CompletionRequest,
  accepted: Accepted,
): Api<Response> {
  const { receipt } = accepted
  return Effect.match(awaitReply(caller, accepted, Boolean(request.response_format)), {
    onFailure: (failure) => jsonResponse(exchange, noReplyBody(receipt, failure), failure.status),
    onSuccess(reply) {
      const message = { role: 'assistant', content: reply.text, refusal: null }
      const choices = [{ index: 0, message, finish_reason: reply.finish, logprobs: null }]
      const commonFields = commonFieldsOf(request, receipt, 'chat.completion')
      return jsonResponse(exchange, { ...commonFields, choices, usage: usageOf(reply) })
    },
  })
}

function respondInChunks(
  exchange: Exchange,
  caller: Caller,
  request: CompletionRequest,
  accepted: Accepted,
): Api<Response> {
  const { receipt } = accepted
  const commonFields = commonFieldsOf(request, receipt, 'chat.completion.chunk')
  const chunk = (delta: object, finish: string | null = null): { data: object } => ({
    data: { ...commonFields, choices: [{ index: 0, delta, finish_reason: finish }] },
  })
  return streamEvents(exchange, (send) =>
    Effect.gen(function* () {
      yield* send(chunk({ role: 'assistant', content: '' }))
      const reply = yield* awaitReply(caller, accepted, Boolean(request.response_format), (content) =>
        send(chunk({ content })),
      )
      yield* send(chunk({}, reply.finish))
      if (request.stream_options?.include_usage)
        yield* send({ data: { ...commonFields, choices: [], usage: usageOf(reply) } })
      yield* send({ data: '[DONE]' })
    }).pipe(Effect.catchTag('NoReply', (failure) => send({ data: noReplyBody(receipt, failure) }))),
  )
}

const createCompletion: AuthenticatedRoute = Effect.fnUntraced(function* (exchange, caller) {
  yield* permitRequest(caller, senders)
  const request = yield* checkInput(CompletionRequest, yield* readJson(exchange))
  const header = { 'Idempotency-Key': exchange.req.header('idempotency-key') || undefined }
  const key = (yield* checkInput(CompletionHeaders, header))['Idempotency-Key']
  const accepted = yield* acceptMessage(caller, toMessage(request, key), { readsReply: true }).pipe(
    // The commit may have gone through before the database went away.
    Effect.tapErrorTag('DatabaseUnavailable', () =>
      Effect.sync(() => key === undefined && forbidRetry(exchange)),
    ),
  )
  forbidRetry(exchange)
  exchange.env.outgoing.setHeader('x-turn-id', accepted.receipt.turnId)
  exchange.env.outgoing.setHeader('x-conversation-id', accepted.receipt.conversationId)
  return yield* (request.stream ? respondInChunks : respondAtOnce)(exchange, caller, request, accepted)
})

const toModel = ({ name }: NamedAgent): object => ({
  id: name,
  object: 'model',
  created: 0,
  owned_by: 'turnkeep',
})

const getModels: AuthenticatedRoute = Effect.fnUntraced(function* (exchange, caller) {
  yield* permitRequest(caller, everyone)
  const agents = agentsOf(caller, (yield* ActiveConfig).config)
  const name = exchange.req.param('name')
  if (name === undefined) return jsonResponse(exchange, { object: 'list', data: agents.map(toModel) })
  return jsonResponse(exchange, toModel(yield* chooseAgent(agents, name)))
})

const unknownPath = (): Refusal =>
  refuse('not_found', 'Of OpenAI’s API, Turnkeep serves POST /v1/chat/completions and GET /v1/models.')

/** Lets a client of OpenAI's Chat Completions API talk to an agent. */
export const completionsFeature: Feature = {
  routes: () => [
    {
      method: 'POST',
      path: '/v1/chat/completions',
      handle: authenticated(createCompletion),
      isPublic: true,
      renderRefusal,
    },
    {
      method: 'GET',
      path: '/v1/models/:name?',
      handle: authenticated(getModels),
      isPublic: true,
      renderRefusal,
    },
    { method: 'ALL', path: '/v1/*', handle: unknownPath, isPublic: true, renderRefusal },
  ],
}
