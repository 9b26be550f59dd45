/** What the requests of both formats have in common. Fields that are not named, such as `tools`, are ignored. */
import { Identifier, MAX_ATTACHMENTS, OutputSchema } from '@turnkeep/contracts'
import { Effect } from 'effect'
import { z } from 'zod'
import { type Refusal, refuse } from '../../access/refusal.ts'
import { checkInput } from '../../core/api/input.ts'
import type { Exchange } from '../../core/api/respond.ts'
import { isInstruction } from './history.ts'
import type { ClientMessage } from './parts.ts'

const DemandsNoTool = z.union([
  z.enum(['auto', 'none']),
  z.object({ type: z.literal('allowed_tools'), mode: z.literal('auto') }),
  z.object({ type: z.literal('allowed_tools'), allowed_tools: z.object({ mode: z.literal('auto') }) }),
])

export const ToolChoice: z.ZodType = z
  .unknown()
  .refine(
    (choice) => DemandsNoTool.safeParse(choice).success,
    'An agent calls only the tools of the server’s config, and never a client’s. Use "auto", or leave this out',
  )
  .nullish()

export const commonFields = {
  model: z.string(),
  user: Identifier.nullish(),
  stream: z.boolean().nullish(),
  tool_choice: ToolChoice,
}

const ANY_OBJECT = '{"type":"object"}'

export const SchemaOrAnyObject: z.ZodType<string> = OutputSchema.default(ANY_OBJECT)

/** Parses to a JSON Schema as text, or to undefined if the client asks for plain text. */
export const FormatWithoutSchema = z
  .object({ type: z.literal(['text', 'json_object']) })
  .transform(({ type }) => (type === 'json_object' ? ANY_OBJECT : undefined))

const RequestHeaders = z.object({
  'Idempotency-Key': Identifier.optional(),
  /** The thread in which Turnkeep holds the history. */
  'Turnkeep-Thread': Identifier.optional(),
  /** With any value, this is a side request. */
  'Turnkeep-Task': z.string().optional(),
  /** The request stays open while the turn waits for an approval. */
  'Turnkeep-Approval': z.literal('wait', 'The only value is "wait"').optional(),
  /** Open WebUI sends no `user`. */
  'X-OpenWebUI-User-Id': Identifier.optional(),
})
export type RequestHeaders = z.infer<typeof RequestHeaders>

const HEADER_NAMES = Object.keys(RequestHeaders.shape)

/** An empty header counts as none, because that is what an application makes of a placeholder that has no value. */
export function readHeaders({ env: { incoming } }: Exchange): Effect.Effect<RequestHeaders, Refusal> {
  const given = HEADER_NAMES.map((name) => [name, incoming.headers[name.toLowerCase()] || undefined])
  return checkInput(RequestHeaders, Object.fromEntries(given))
}

export interface Chat {
  earlier: ClientMessage[]
  /** The message to answer. */
  last: ClientMessage
}

/**
 * A part that cannot be read is refused in the last message, where its sender can still mend it. In the history it
 * becomes a note, or the chat could never go on.
 */
export function splitChat(field: string, messages: ClientMessage[]): Effect.Effect<Chat, Refusal> {
  const invalid = (detail: string): Refusal => refuse('invalid_request', `${field}: ${detail}`)
  const index = messages.findLastIndex((message) => !isInstruction(message))
  const last = messages[index]
  if (last?.role === 'user' && last.problems[0]) return invalid(last.problems[0])
  if (last?.role !== 'user' || (last.text === '' && last.files.length === 0))
    return invalid('The last must be a user’s message, with text or a file.')
  if (last.files.length > MAX_ATTACHMENTS)
    return invalid(`A message may have up to ${MAX_ATTACHMENTS} files.`)
  return Effect.succeed({ earlier: messages.toSpliced(index, 1), last })
}
