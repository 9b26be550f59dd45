/** Where a turn comes from: what waits for its outcome, and which turns led to it. */
import { z } from 'zod'
import { Mark } from './mark.ts'

/** What started a turn, and so what waits for its outcome. */
export const Origin = z.discriminatedUnion('kind', [
  /** Nothing but the sender waits: a person, an application, a webhook or the board. */
  z.object({ kind: z.literal('message') }),
  /** An earlier turn of the same conversation: its background child's result, its handoff or its follow-up. */
  z.object({
    kind: z.literal('continuation'),
    cause: z.enum(['child', 'handoff', 'follow-up']),
    /** That earlier turn. Format 1 does not have it. */
    turnId: z.uuid().optional(),
  }),
  /** A call of the parent turn. With `waits: false`, the outcome reaches the parent's conversation as a message. */
  z.object({ kind: z.literal('delegation'), actionId: z.string(), waits: z.boolean() }),
  /** One run of a task on the board. Runs are numbered from 1. */
  z.object({ kind: z.literal('task'), itemId: z.string(), key: z.string(), run: z.int() }),
  z.object({ kind: z.literal(['schedule', 'heartbeat']), scheduleId: z.string() }),
])
export type Origin = z.infer<typeof Origin>

/** A span in a caller's own trace, as a `traceparent` header names it. */
export const CallerSpan = z.object({ traceId: z.string(), spanId: z.string() })
export type CallerSpan = z.infer<typeof CallerSpan>

/** The turns that led to a turn. */
export const Lineage = z.object({
  /** The turns that it was delegated by, from the top down. Cancelling any of them cancels it. */
  ancestors: z.array(z.object({ turnId: z.uuid(), conversationId: z.uuid() })),
  /**
   * The first turn of the message, firing or delivery that it descends from, and that turn's agent. It shares that
   * turn's budget and limit on turns. When this is left out, the turn is such a first turn itself.
   */
  root: z.object({ turnId: z.uuid(), agent: z.string() }).optional(),
  /** A background child's result started it, or a follow-up or handoff from such a turn did. */
  followsChildResult: z.boolean().optional(),
  /** How many turns lie between this one and the last message that a person or a program sent. */
  hops: z.int(),
  /** What whoever wrote the turn's message had read. Intake adds it to the conversation's mark. */
  mark: Mark.optional(),
  /** The time zone of the sender or schedule that it descends from. Without one, intake takes its person's. */
  timezone: z.string().optional(),
  /** The span that sent its message, or its topmost ancestor's. */
  trace: CallerSpan.optional(),
})
export type Lineage = z.infer<typeof Lineage>

/** The id that names a turn's root. */
export function rootIdOf({ id, lineage }: { id: string; lineage: Lineage }): string {
  return lineage.root?.turnId ?? id
}

export const NO_LINEAGE: Lineage = { ancestors: [], hops: 0 }

/** The one tool call that a turn makes in place of asking a model. With `ask`, it needs approval on those terms. */
export const GivenCall = z.object({
  tool: z.string(),
  input: z.record(z.string(), z.json()),
  /** Fields of `input` to mask beside the tool's own, and values to mask in the result. */
  sensitive: z.object({ fields: z.array(z.string()), values: z.array(z.string()) }).optional(),
  ask: z
    .object({ approvers: z.array(z.string()), expires: z.number(), selfApproval: z.boolean() })
    .optional(),
})
export type GivenCall = z.infer<typeof GivenCall>

/** What a heartbeat's turn replies when it has nothing to say. Such a reply is delivered nowhere. */
export const SILENCE = 'NOTHING_TO_REPORT'

export function isSilence(origin: Origin, reply: string): boolean {
  return origin.kind === 'heartbeat' && reply.replace(/^\W+|\W+$/g, '') === SILENCE
}
