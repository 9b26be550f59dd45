/**
 * A child may have reported to its parent that a call's outcome was unknown. So the resolution climbs to each
 * conversation above the child, one job at a time. It carries no arguments and no result, which were the child's alone.
 */
import { Principal } from '@turnkeep/contracts'
import { readAction, type TurnRow } from '@turnkeep/db'
import { z } from 'zod'
import {
  actionResolved,
  announceResolution,
  clip,
  type ResolvedOutcome,
} from '../../core/actions/resolving.ts'
import type { HookRegistration } from '../../core/hooks.ts'
import { defineJob, type Job } from '../../core/jobs/job.ts'
import { changeTurn, type LockedConversation } from '../../core/turns/locked-conversation.ts'

const MAX_TASK_CHARS = 300

const ResolutionBelow = z.object({
  parent: z.object({ turnId: z.uuid(), conversationId: z.uuid() }),
  /** The parent's call of `delegate`. */
  delegationId: z.uuid(),
  outcome: z.object({
    actionId: z.uuid(),
    tool: z.string(),
    status: z.enum(['succeeded', 'failed']),
    by: Principal.nullable(),
  }),
})

async function sendToParent(
  conversation: LockedConversation,
  { origin, lineage, workspaceId }: TurnRow,
  outcome: ResolvedOutcome,
): Promise<void> {
  const parent = lineage.ancestors.at(-1)
  if (origin.kind === 'delegation' && parent)
    await tellParent.send(conversation, workspaceId, { parent, delegationId: origin.actionId, outcome })
}

export const tellParent: Job<z.infer<typeof ResolutionBelow>> = defineJob(
  'child.resolution',
  ResolutionBelow,
  (tx, workspaceId, { parent: { turnId: id, conversationId }, delegationId, outcome }) =>
    changeTurn(tx, { id, conversationId, workspaceId }, async (conversation, turn) => {
      const { input } = await readAction(conversation.db, { id: delegationId, workspaceId })
      const task = JSON.stringify(clip(String(input.task ?? ''), MAX_TASK_CHARS))
      const text = `In the work that you delegated as ${task}, a call of ${outcome.tool}, whose outcome was unknown, ${outcome.status}.`
      await announceResolution(conversation, turn, outcome, text)
      await sendToParent(conversation, turn, outcome)
    }),
)

export const tellParentOfResolution: HookRegistration = actionResolved.on(
  (conversation, turn, _action, outcome) => sendToParent(conversation, turn, outcome),
)
