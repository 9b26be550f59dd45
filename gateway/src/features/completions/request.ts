/** Reads OpenAI's Chat Completions request as a message. Sampling settings are the agent's, and are ignored. */
import { randomUUID } from 'node:crypto'
import { Identifier, OutputSchema } from '@turnkeep/contracts'
import { z } from 'zod'
import type { Message } from '../messages/send.ts'

const TextPart = z.object({
  type: z.literal('text', 'Only parts of type "text" are taken'),
  text: z.string(),
})

const Text = z.preprocess(
  (content) => (typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? [])),
  z.array(TextPart).transform((parts) => parts.map((part) => part.text).join('\n')),
)

const NoTools = z
  .array(z.unknown())
  .max(0, 'An agent’s tools are set in the server’s config. Leave this out')
  .nullish()

const ANY_OBJECT = '{"type":"object"}'

/** Parses to a JSON Schema as text, or to undefined if the client asks for plain text. */
const ResponseFormat = z
  .discriminatedUnion('type', [
    z.object({ type: z.literal(['text', 'json_object']) }),
    z.object({
      type: z.literal('json_schema'),
      json_schema: z.object({ schema: OutputSchema.default(ANY_OBJECT) }),
    }),
  ])
  .transform((format) => {
    if (format.type === 'json_schema') return format.json_schema.schema
    return format.type === 'json_object' ? ANY_OBJECT : undefined
  })

export const CompletionRequest = z.object({
  model: z.string(),
  messages: z
    .array(
      z.object({
        role: z.enum(['system', 'developer', 'user', 'assistant', 'tool', 'function']),
        content: Text,
      }),
    )
    .refine(
      (all) => all.at(-1)?.role === 'user' && all.at(-1)?.content !== '',
      'The last must be a user’s, with text',
    ),
  user: Identifier.nullish(),
  stream: z.boolean().nullish(),
  stream_options: z.object({ include_usage: z.boolean().nullish() }).nullish(),
  n: z.literal(1, 'A turn has one reply').nullish(),
  response_format: ResponseFormat.nullish(),
  tools: NoTools,
  functions: NoTools,
})
export type CompletionRequest = z.infer<typeof CompletionRequest>

export const CompletionHeaders = z.object({ 'Idempotency-Key': Identifier.optional() })

/**
 * With `user`, Turnkeep keeps the history in that user's conversation, and only the last message is read. Without
 * `user`, each request is a new conversation that carries its own history. A repeat with the same idempotency key finds
 * that conversation again.
 */
export function toMessage(
  { model, messages, user, response_format: outputSchema }: CompletionRequest,
  idempotencyKey: string | undefined,
): Message {
  const message = {
    agent: model,
    id: idempotencyKey,
    mode: 'followup',
    text: messages.at(-1)?.content ?? '',
    ...(outputSchema && { outputSchema }),
  } as const
  if (user) return { ...message, user, thread: 'completions' }
  const history = messages
    .slice(0, -1)
    .filter(({ content }) => content !== '')
    .map(({ role, content }) => ({ role, text: content }))
  return {
    ...message,
    thread: `completion-${idempotencyKey ?? randomUUID()}`,
    ...(history.length > 0 && { history }),
  }
}
