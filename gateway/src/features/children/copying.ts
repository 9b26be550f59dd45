import { type NewEvent, TranscriptEvent } from '@turnkeep/contracts'
import { z } from 'zod'
import type { Job } from '../../core/jobs/job.ts'
import type { LockedConversation } from '../../core/turns/locked-conversation.ts'

/** An event of a child, for the conversation `homeId` at the root of its tree. */
export const EventCopy: z.ZodType<{ homeId: string; event: TranscriptEvent }> = z.object({
  homeId: z.uuid(),
  event: TranscriptEvent,
})
export type EventCopy = z.infer<typeof EventCopy>

export async function copyIfChild(
  job: Job<EventCopy>,
  conversation: LockedConversation,
  event: NewEvent & { seq: number },
): Promise<void> {
  const { homeId, workspaceId } = conversation.row
  if (homeId !== null)
    await job.send(conversation, workspaceId, { homeId, event: { ...event, at: new Date().toISOString() } })
}
