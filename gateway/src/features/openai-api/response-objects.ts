/** Writes a response in OpenAI's Responses format, whole or as the events of a stream. */
import type { MessageOfTurn } from '@turnkeep/db'
import { Effect } from 'effect'
import type { Hangup } from '../../core/api/client-writer.ts'
import type { SendEvent } from '../../core/api/event-stream.ts'
import type { Reply } from './reply.ts'
import { idOf } from './stored-responses.ts'

/** What is known of a response before its turn has said anything. */
export interface ResponseHead extends MessageOfTurn {
  agent: string
  createdAt: Date
  /** Fields that repeat the request's. */
  echo?: object
}

export type Outcome =
  | { status: 'queued' | 'in_progress' | 'cancelled' }
  | { status: 'failed'; error: { code: string; message: string } }
  | { status: 'replied'; reply: Reply }

const textPart = (text: string): object => ({ type: 'output_text', text, annotations: [], logprobs: [] })

const statusOf = ({ finish }: Reply): string => (finish === 'length' ? 'incomplete' : 'completed')

function messageItem(head: ResponseHead, reply?: Reply): object {
  return {
    id: idOf('msg', head),
    type: 'message',
    role: 'assistant',
    status: reply ? statusOf(reply) : 'in_progress',
    content: reply ? [textPart(reply.text)] : [],
  }
}

function usageOf({ usage: { inputTokens, outputTokens, cacheReadTokens = 0 }, isEstimated }: Reply): object {
  return {
    input_tokens: inputTokens,
    input_tokens_details: { cached_tokens: cacheReadTokens },
    output_tokens: outputTokens,
    // The format requires this count. Turnkeep does not count reasoning apart from other output.
    output_tokens_details: { reasoning_tokens: 0 },
    total_tokens: inputTokens + outputTokens,
    ...(isEstimated && { estimated: true }),
  }
}

export function responseObject(head: ResponseHead, outcome: Outcome): object {
  const reply = outcome.status === 'replied' ? outcome.reply : undefined
  return {
    id: idOf('resp', head),
    object: 'response',
    created_at: Math.floor(head.createdAt.getTime() / 1000),
    model: head.agent,
    status: reply ? statusOf(reply) : outcome.status,
    error: outcome.status === 'failed' ? outcome.error : null,
    incomplete_details: reply?.finish === 'length' ? { reason: 'max_output_tokens' } : null,
    output: reply ? [messageItem(head, reply)] : [],
    usage: reply ? usageOf(reply) : null,
    instructions: null,
    metadata: {},
    parallel_tool_calls: true,
    store: true,
    temperature: null,
    tool_choice: 'auto',
    tools: [],
    top_p: null,
    ...head.echo,
  }
}

type Sending = Effect.Effect<void, Hangup>

export interface ResponseEvents {
  begin(): Sending
  addText(delta: string): Sending
  finish(reply: Reply): Sending
  /** With `hasFailed`, the turn itself has failed. Otherwise only this stream ends. */
  fail(error: { code: string; message: string; param: null }, hasFailed: boolean): Sending
}

export function createResponseEvents(head: ResponseHead, send: SendEvent): ResponseEvents {
  let sequence = 0
  let text = ''
  const emit = (type: string, fields: object): Sending =>
    Effect.suspend(() => send({ name: type, data: { type, sequence_number: sequence++, ...fields } }))
  const part = { item_id: idOf('msg', head), output_index: 0, content_index: 0 }
  return {
    begin: Effect.fnUntraced(function* () {
      const response = responseObject(head, { status: 'in_progress' })
      yield* emit('response.created', { response })
      yield* emit('response.in_progress', { response })
      yield* emit('response.output_item.added', { output_index: 0, item: messageItem(head) })
      yield* emit('response.content_part.added', { ...part, part: textPart('') })
    }),
    addText(delta) {
      text += delta
      return emit('response.output_text.delta', { ...part, delta, logprobs: [] })
    },
    finish: Effect.fnUntraced(function* (lastStep) {
      // The deltas of every step make up the one item, and the closing events must agree with them.
      const reply = { ...lastStep, text }
      yield* emit('response.output_text.done', { ...part, text, logprobs: [] })
      yield* emit('response.content_part.done', { ...part, part: textPart(text) })
      yield* emit('response.output_item.done', { output_index: 0, item: messageItem(head, reply) })
      yield* emit(`response.${statusOf(reply)}`, {
        response: responseObject(head, { status: 'replied', reply }),
      })
    }),
    fail: Effect.fnUntraced(function* ({ code, message, param, ...rest }, hasFailed) {
      // OpenAI documents the error's fields at the top of the event, and sends them nested. Clients read either.
      yield* emit('error', { code, message, param, error: { code, message, param, ...rest } })
      if (!hasFailed) return
      yield* emit('response.failed', {
        response: responseObject(head, { status: 'failed', error: { code, message } }),
      })
    }),
  }
}
