import { z } from 'zod'

/** What a turn owes and inherits when something other than a person's own message starts it. */
export const Mandate = z.object({
  /** What waits for its outcome: a `delegate` call, a task's run, a schedule's firing. */
  origin: z.object({ kind: z.string(), id: z.string() }).optional(),
  /** The turns that it works for, the first one first. Cancelling any of them cancels it. */
  ancestors: z.array(z.object({ turnId: z.uuid(), conversationId: z.uuid() })).optional(),
  /** The turn whose budget it draws on, and that turn's agent. */
  payer: z.object({ turnId: z.uuid(), agent: z.string() }).optional(),
  /** A tool must fit a name or wildcard in each of these lists, as well as the agent's policy. */
  tools: z.array(z.array(z.string())).optional(),
  /** The surface that policy sees, where that is not the route's. */
  surface: z.string().optional(),
  /** The turn makes this one call and asks no model. With `ask`, the call is an approval on those terms. */
  call: z
    .object({
      tool: z.string(),
      input: z.record(z.string(), z.json()),
      ask: z
        .object({ approvers: z.array(z.string()), expires: z.number(), selfApproval: z.boolean() })
        .optional(),
    })
    .optional(),
  /** Turns in the chain of turns that led to this one with nobody asking. */
  hops: z.int().optional(),
})
export type Mandate = z.infer<typeof Mandate>

/** The call that a workflow's approval step asks for. No model is offered it. */
export const APPROVAL_TOOL = 'workflow_approval'

/** What a heartbeat's turn replies when it has nothing to say. Such a reply is delivered nowhere. */
export const SILENCE = 'NOTHING_TO_REPORT'

export function isSilence({ origin }: Mandate, reply: string): boolean {
  return origin?.kind === 'heartbeat' && reply.replace(/^\W+|\W+$/g, '') === SILENCE
}
