import { z } from 'zod'
import { Attachment, MAX_ATTACHMENTS } from '../artifact.ts'
import { QueueMode } from '../envelope.ts'
import { findJsonExcess, ParsedJson } from '../json.ts'
import { Timezone } from '../timezone.ts'
import { Turn } from '../turn.ts'
import { everyone, Id, Identifier, listOf, type Operation, paging, senders } from './operation.ts'

/** Proof that a message is committed. */
export const Receipt = z.object({
  conversationId: z.uuid(),
  turnId: z.uuid(),
  seq: z.int(),
  duplicate: z.boolean(),
})
export type Receipt = z.infer<typeof Receipt>

const MAX_SCHEMA_CHARS = 32_000

/** Takes a JSON Schema as an object, and parses to its JSON text. */
export const OutputSchema = z
  .record(z.string(), z.unknown(), 'This must be a JSON Schema, as an object')
  .transform((schema) => JSON.stringify(schema))
  .refine((text) => text.length <= MAX_SCHEMA_CHARS, `A schema may have up to ${MAX_SCHEMA_CHARS} characters`)

/** A context is hashed, stored, and written into each prompt. */
const MAX_CONTEXT_VALUES = 20_000

const Context = ParsedJson.refine(
  (context) => !findJsonExcess(JSON.stringify(context), MAX_CONTEXT_VALUES),
  `A context may hold ${MAX_CONTEXT_VALUES} values. Send bulk data as text`,
)

const MAX_WAIT_SECONDS = 600

export const messageOperations = {
  'messages.send': {
    summary: 'Send a message to an agent',
    method: 'POST',
    path: '/messages',
    status: 202,
    repeatable: true,
    roles: senders,
    input: z
      .strictObject({
        text: z.string(),
        attachments: z.array(Attachment).max(MAX_ATTACHMENTS).optional(),
        thread: Identifier.optional().describe('Your own key for a conversation, per person and agent.'),
        conversationId: Id.optional(),
        agent: z.string().optional(),
        id: Identifier.optional().describe('Makes the call idempotent within the conversation.'),
        user: Identifier.optional().describe('The person that an application speaks for.'),
        mode: QueueMode.optional(),
        timezone: Timezone.optional().describe(
          'The sender’s, such as America/Denver. A person’s is remembered.',
        ),
        context: Context.optional().describe('What the application vouches for. The model sees it.'),
        outputSchema: OutputSchema.optional().describe('A JSON Schema that the reply must fit.'),
      })
      .refine(
        (input) => (input.thread === undefined) !== (input.conversationId === undefined),
        'Give either "thread" or "conversationId"',
      )
      .refine((input) => input.text !== '' || input.attachments?.length, {
        path: ['text'],
        error: 'A message needs some text',
      }),
    output: Receipt,
  },
  'turns.get': {
    summary: 'Read a turn, or wait for it',
    method: 'GET',
    path: '/turns/{id}',
    roles: everyone,
    input: z.strictObject({
      id: Id,
      wait: z
        .number()
        .min(0)
        .max(MAX_WAIT_SECONDS)
        .default(0)
        .describe('Seconds to hold the answer until the turn ends or needs a person.'),
    }),
    output: Turn,
  },
  'turns.list': {
    summary: 'List a conversation’s turns, newest first',
    method: 'GET',
    path: '/conversations/{id}/turns',
    roles: everyone,
    input: z.strictObject({ id: Id, ...paging }),
    output: listOf(Turn),
  },
  'turns.cancel': {
    summary: 'Cancel a turn; one that has ended stays as it is',
    method: 'POST',
    path: '/turns/{id}/cancel',
    repeatable: true,
    roles: senders,
    input: z.strictObject({ id: Id }),
    output: Turn,
  },
  'turns.retry': {
    summary: 'Send the messages of your failed or cancelled turn again, once',
    method: 'POST',
    path: '/turns/{id}/retry',
    status: 202,
    repeatable: true,
    roles: senders,
    input: z.strictObject({ id: Id }),
    output: Receipt,
  },
} as const satisfies Record<string, Operation>
