/** Reads a request in OpenAI's Responses format. */
import { z } from 'zod'
import { type ClientMessage, clientToolCall, MessageContent, textMessage } from './parts.ts'
import { commonFields, FormatWithoutSchema, SchemaOrAnyObject } from './request.ts'

/** A reply that the client names by its `id`, in place of sending its text again. */
export interface ItemReference {
  id: string
}

/** A message has an `id` if the client copied it from a response. */
export type InputItem = (ClientMessage & { id?: string | undefined }) | ItemReference

const MessageItem = z
  .object({
    type: z.literal('message'),
    id: z.string().nullish(),
    role: z.enum(['system', 'developer', 'user', 'assistant']),
    content: MessageContent,
  })
  .transform(({ id, role, content }): InputItem[] => [{ id: id ?? undefined, role, ...content }])

const ITEM_TYPES = [
  'message',
  'item_reference',
  'function_call',
  'custom_tool_call',
  'function_call_output',
  'custom_tool_call_output',
]

/**
 * A message and a reference may leave `type` out. The other types are records of what OpenAI's own servers did, such as
 * `reasoning` or `web_search_call`, and are skipped.
 */
function withKnownType(item: unknown): unknown {
  if (typeof item !== 'object' || item === null) return item
  if ('type' in item && typeof item.type === 'string')
    return ITEM_TYPES.includes(item.type) ? item : { type: 'skipped' }
  return { ...item, type: 'id' in item && !('role' in item) ? 'item_reference' : 'message' }
}

const Item = z.preprocess(
  withKnownType,
  z.discriminatedUnion('type', [
    MessageItem,
    z.object({ type: z.literal('item_reference'), id: z.string() }).transform(({ id }) => [{ id }]),
    z
      .object({ type: z.literal('function_call'), name: z.string(), arguments: z.string() })
      .transform((call) => [clientToolCall(call.name, call.arguments)]),
    z
      .object({ type: z.literal('custom_tool_call'), name: z.string(), input: z.string() })
      .transform((call) => [clientToolCall(call.name, call.input)]),
    z
      .object({
        type: z.literal(['function_call_output', 'custom_tool_call_output']),
        output: MessageContent,
      })
      .transform(({ output }) => [{ role: 'tool', ...output }]),
    z.object({ type: z.literal('skipped') }).transform(() => []),
  ]),
)

export const ResponseRequest = z.object({
  ...commonFields,
  input: z
    .preprocess(
      (input) => (typeof input === 'string' ? [{ role: 'user', content: input }] : input),
      z.array(Item),
    )
    .transform((items): InputItem[] => items.flat()),
  instructions: z.string().nullish(),
  previous_response_id: z.string().nullish(),
  text: z
    .object({
      format: z
        .discriminatedUnion('type', [
          FormatWithoutSchema,
          z
            .object({ type: z.literal('json_schema'), schema: SchemaOrAnyObject })
            .transform((format) => format.schema),
        ])
        .nullish(),
    })
    .nullish(),
  store: z.boolean().nullish(),
  background: z.boolean().nullish(),
  // To ignore either would answer without what the client meant the model to read.
  conversation: z.null('Use "previous_response_id", or the header Turnkeep-Thread').optional(),
  prompt: z.null('Turnkeep holds no prompt templates. Send the text as "input"').optional(),
})
export type ResponseRequest = z.infer<typeof ResponseRequest>

export const instructionsOf = ({ instructions }: ResponseRequest): ClientMessage[] =>
  instructions ? [textMessage('system', instructions)] : []
