import { z } from 'zod'
import { Audience } from './access.ts'
import { Attachment } from './artifact.ts'
import { Authority } from './authority.ts'
import { GivenCall, Lineage, Origin } from './origin.ts'
import { QuotedMessage } from './quoted.ts'

export const ENVELOPE_VERSION = 1

/** What a message does when its conversation already has a live turn. */
export const QueueMode = z.enum(['collect', 'followup', 'steer', 'interrupt'])
export type QueueMode = z.infer<typeof QueueMode>

/** Whether a person is waiting for the answer. Each node keeps some slots for `interactive` turns. */
export const Lane = z.enum(['interactive', 'background'])
export type Lane = z.infer<typeof Lane>

/** Where a turn's reply goes. Only the named surface interprets `address`. */
export const Route = z.object({
  surface: z.string(),
  address: z.string().optional(),
  /** The reply is sent there through the outbox. Intake sets this for the config's surfaces, unless it is false. */
  outbox: z.boolean().optional(),
  /** A person wrote from this address, so questions, notices and approvals are sent there too. */
  chat: z.literal(true).optional(),
})
export type Route = z.infer<typeof Route>

export const Content = z.object({
  text: z.string(),
  attachments: z.array(Attachment).optional(),
  /** Facts that an application attaches to this message, and that the model may trust. */
  context: z.json().optional(),
  /** The JSON Schema that the reply must fit. It is text, because stored JSON loses the order of its keys. */
  outputSchema: z.string().optional(),
  /** Earlier messages that the sender supplies. They are untrusted, whatever role they claim. */
  history: z
    .array(
      z.object({
        role: z.string(),
        text: z.string(),
        /** How many of `attachments` came with this message. The history's files stand first there, in order. */
        files: z.int().optional(),
      }),
    )
    .optional(),
  /** What a chat shows with the message: the thread before it, the message replied to, forwards and previews. */
  quoted: z.array(QuotedMessage).optional(),
})
export type Content = z.infer<typeof Content>

/** The one form that every incoming event takes. */
export const Envelope = z.object({
  version: z.literal(ENVELOPE_VERSION),
  workspace: z.string(),
  /** `id` is the source's own id for the event. A conversation accepts each pair once. */
  source: z.object({ name: z.string(), id: z.string().optional() }),
  /** The sender, and all that the sender may do. */
  authority: Authority,
  /** An existing conversation, or the one with this key, which is opened on first use. */
  conversation: z.union([
    z.object({ id: z.uuid() }),
    z.object({
      key: z.array(z.string()),
      agent: z.string(),
      audience: Audience,
      issuer: z.string(),
      thread: z.string().optional(),
      /** Lists show this instead of the first message. Set it when that message is written for the model. */
      title: z.string().optional(),
      parentId: z.uuid().optional(),
      homeId: z.uuid().optional(),
    }),
  ]),
  route: Route,
  lane: Lane,
  /** The agent's own mode when left out. */
  mode: QueueMode.optional(),
  /** The message is the outcome of work that was accepted earlier, so no limit refuses it. */
  owed: z.boolean().optional(),
  /**
   * The message's turn waits this long for more messages. The caller that sets this must enqueue the turn afterwards.
   */
  burstMs: z.number().optional(),
  /** When it is left out, the kind is `message`. */
  origin: Origin.optional(),
  lineage: Lineage.optional(),
  givenCall: GivenCall.optional(),
  content: Content,
})
export type Envelope = z.infer<typeof Envelope>
