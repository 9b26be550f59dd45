/** OpenAI's Chat Completions format. Sampling settings are the agent's, and are ignored. */
import type { Receipt } from '@turnkeep/contracts'
import { Effect } from 'effect'
import { z } from 'zod'
import { streamEvents } from '../../core/api/event-stream.ts'
import { jsonResponse } from '../../core/api/respond.ts'
import { errorOfTurn, renderNoReply } from './errors.ts'
import { type ClientMessage, clientToolCall, MessageContent } from './parts.ts'
import { awaitReply, type Reply, type ReplyOptions } from './reply.ts'
import { commonFields, FormatWithoutSchema, SchemaOrAnyObject, splitChat, ToolChoice } from './request.ts'
import type { ReplyFormat } from './route.ts'
import { type Client, type Submitted, submit, userOf } from './submit.ts'

const FunctionCall = z.object({ name: z.string().default(''), arguments: z.string().default('') })

const ChatMessage = z.object({
  role: z.enum(['system', 'developer', 'user', 'assistant', 'tool', 'function']),
  content: MessageContent,
  tool_calls: z
    .array(
      z.object({
        function: FunctionCall.nullish(),
        custom: z.object({ name: z.string(), input: z.string() }).nullish(),
      }),
    )
    .nullish(),
  function_call: FunctionCall.nullish(),
})

function toClientMessages(message: z.infer<typeof ChatMessage>): ClientMessage[] {
  const { role, content, tool_calls: toolCalls, function_call: functionCall } = message
  const calls = (toolCalls ?? []).map(
    ({ function: call, custom }) => call ?? (custom && { name: custom.name, arguments: custom.input }),
  )
  return [
    { role: role === 'function' ? 'tool' : role, ...content },
    ...[...calls, functionCall].flatMap((call) => (call ? [clientToolCall(call.name, call.arguments)] : [])),
  ]
}

const CompletionRequest = z.object({
  ...commonFields,
  messages: z.array(ChatMessage),
  stream_options: z.object({ include_usage: z.boolean().nullish() }).nullish(),
  n: z.literal(1, 'A turn has one reply').nullish(),
  response_format: z
    .discriminatedUnion('type', [
      FormatWithoutSchema,
      z
        .object({ type: z.literal('json_schema'), json_schema: z.object({ schema: SchemaOrAnyObject }) })
        .transform((format) => format.json_schema.schema),
    ])
    .nullish(),
  function_call: ToolChoice,
})
type CompletionRequest = z.infer<typeof CompletionRequest>
type Respond = ReplyFormat<CompletionRequest>['respond']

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

const replyOptionsOf = (
  { headers }: Client,
  request: CompletionRequest,
  submitted: Submitted,
): ReplyOptions => ({
  hasSchema: Boolean(request.response_format),
  waitsForApproval: headers['Turnkeep-Approval'] === 'wait',
  canAnswerQuestion: !submitted.isOwnConversation,
})

const respondAtOnce: Respond = (exchange, client, request, submitted) =>
  Effect.match(awaitReply(client.caller, submitted, replyOptionsOf(client, request, submitted)), {
    onFailure: (failure) => renderNoReply(exchange, submitted.receipt, failure),
    onSuccess(reply) {
      const message = { role: 'assistant', content: reply.text, refusal: null }
      const choices = [{ index: 0, message, finish_reason: reply.finish, logprobs: null }]
      const fields = commonFieldsOf(request, submitted.receipt, 'chat.completion')
      return jsonResponse(exchange, { ...fields, choices, usage: usageOf(reply) })
    },
  })

const respondInChunks: Respond = (exchange, client, request, submitted) => {
  const { receipt } = submitted
  const fields = commonFieldsOf(request, receipt, 'chat.completion.chunk')
  const chunk = (delta: object, finish: string | null = null): { data: object } => ({
    data: { ...fields, choices: [{ index: 0, delta, finish_reason: finish }] },
  })
  return streamEvents(exchange, (send) =>
    Effect.gen(function* () {
      yield* send(chunk({ role: 'assistant', content: '' }))
      const options = replyOptionsOf(client, request, submitted)
      const reply = yield* awaitReply(client.caller, submitted, options, (content) =>
        send(chunk({ content })),
      )
      yield* send(chunk({}, reply.finish))
      if (request.stream_options?.include_usage)
        yield* send({ data: { ...fields, choices: [], usage: usageOf(reply) } })
      yield* send({ data: '[DONE]' })
    }).pipe(
      Effect.catchTag('NoReply', (failure) => send({ data: errorOfTurn(exchange, receipt, failure).body })),
    ),
  )
}

export const chatCompletions: ReplyFormat<CompletionRequest> = {
  schema: CompletionRequest,
  submit: (client, { model, user, messages, response_format: format }) =>
    Effect.flatMap(splitChat('messages', messages.flatMap(toClientMessages)), (chat) =>
      submit(client, {
        ...chat,
        agent: model,
        user: userOf(client, user),
        outputSchema: format ?? undefined,
      }),
    ),
  respond: (exchange, client, request, submitted) =>
    (request.stream ? respondInChunks : respondAtOnce)(exchange, client, request, submitted),
}
