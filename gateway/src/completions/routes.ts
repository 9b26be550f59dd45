/** OpenAI's API in front of ordinary turns. `model` names the agent. */
import { everyone, type Receipt, senders } from '@turnkeep/contracts'
import { Effect } from 'effect'
import { agentsOf, type Caller, chooseAgent, type NamedAgent } from '../access/caller.ts'
import { streamEvents } from '../api/event-stream.ts'
import { type App, type Exchange, type Route, readJson, refusalHeaders, type Serve } from '../api/exchange.ts'
import type { Api } from '../api/handler.ts'
import { checkInput } from '../api/input.ts'
import { permit } from '../api/perform.ts'
import { sendMessage } from '../intake/send.ts'
import { Self } from '../node/self.ts'
import type { Refusal } from '../refusal.ts'
import { awaitReply, type NoReply, type Reply } from './reply.ts'
import { CompletionRequest, toMessage } from './request.ts'

function errorBody({ status, code, detail }: Pick<NoReply, 'status' | 'code' | 'detail'>): object {
  const type = status < 500 ? 'invalid_request_error' : 'server_error'
  return { error: { message: detail, type, code, param: null }, code, detail }
}

function renderRefusal(refusal: Refusal): Response {
  const problem = refusal.toProblem()
  const noRetry = problem.status === 409 && { 'x-should-retry': 'false' }
  return Response.json(errorBody(problem), {
    status: problem.status,
    headers: { ...refusalHeaders(refusal), ...noRetry },
  })
}

const noReplyBody = ({ turnId }: Receipt, { status, code, detail }: NoReply): object =>
  errorBody({ status, code, detail: `Turn ${turnId}: ${detail}` })

/** After intake a client must not retry by itself, or it would start a second turn. */
const headersOf = ({ turnId, conversationId }: Receipt): Record<string, string> => ({
  'x-should-retry': 'false',
  'x-turn-id': turnId,
  'x-conversation-id': conversationId,
})

function usageOf({ usage: { inputTokens, outputTokens } }: Reply): object {
  return {
    prompt_tokens: inputTokens,
    completion_tokens: outputTokens,
    total_tokens: inputTokens + outputTokens,
  }
}

function headOf({ model }: CompletionRequest, { turnId }: Receipt, object: string): object {
  return { id: `chatcmpl-${turnId}`, object, created: Math.floor(Date.now() / 1000), model }
}

function answerWhole(caller: Caller, request: CompletionRequest, receipt: Receipt): Api<Response> {
  const headers = headersOf(receipt)
  return Effect.match(awaitReply(caller, receipt), {
    onFailure: (failure) => Response.json(noReplyBody(receipt, failure), { status: failure.status, headers }),
    onSuccess(reply) {
      const message = { role: 'assistant', content: reply.text, refusal: null }
      const choices = [{ index: 0, message, finish_reason: reply.finish, logprobs: null }]
      return Response.json(
        { ...headOf(request, receipt, 'chat.completion'), choices, usage: usageOf(reply) },
        { headers },
      )
    },
  })
}

function answerInChunks(
  exchange: Exchange,
  caller: Caller,
  request: CompletionRequest,
  receipt: Receipt,
): Api<Response> {
  const head = headOf(request, receipt, 'chat.completion.chunk')
  const chunk = (delta: object, finish: string | null = null): { data: object } => ({
    data: { ...head, choices: [{ index: 0, delta, finish_reason: finish }] },
  })
  return streamEvents(exchange, headersOf(receipt), (send) =>
    Effect.gen(function* () {
      yield* send(chunk({ role: 'assistant', content: '' }))
      const reply = yield* awaitReply(caller, receipt, (content) => send(chunk({ content })))
      yield* send(chunk({}, reply.finish))
      if (request.stream_options?.include_usage)
        yield* send({ data: { ...head, choices: [], usage: usageOf(reply) } })
      yield* send({ data: '[DONE]' })
    }).pipe(Effect.catchTag('NoReply', (failure) => send({ data: noReplyBody(receipt, failure) }))),
  )
}

const complete: Route = Effect.fnUntraced(function* (exchange, caller) {
  yield* permit(caller, senders)
  const request = yield* checkInput(CompletionRequest, yield* readJson(exchange))
  const receipt = yield* sendMessage(
    caller,
    toMessage(request, exchange.req.header('idempotency-key') || undefined),
  )
  return yield* request.stream
    ? answerInChunks(exchange, caller, request, receipt)
    : answerWhole(caller, request, receipt)
})

const toModel = ({ name }: NamedAgent): object => ({
  id: name,
  object: 'model',
  created: 0,
  owned_by: 'turnkeep',
})

const models: Route = Effect.fnUntraced(function* (exchange, caller) {
  yield* permit(caller, everyone)
  const agents = agentsOf(caller, (yield* Self).config)
  const name = exchange.req.param('name')
  if (name === undefined) return exchange.json({ object: 'list', data: agents.map(toModel) })
  return exchange.json(toModel(yield* chooseAgent(agents, name)))
})

export function addCompletions(app: App, serve: Serve): void {
  app.post('/v1/chat/completions', serve(complete, renderRefusal))
  app.get('/v1/models/:name?', serve(models, renderRefusal))
}
