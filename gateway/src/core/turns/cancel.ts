import { Principal } from '@turnkeep/contracts'
import { z } from 'zod'
import { defineJob, type Job } from '../jobs/job.ts'
import { changeTurn } from './locked-conversation.ts'

const Cancel = z.object({
  id: z.uuid(),
  conversationId: z.uuid(),
  reason: z.enum(['requested', 'parent', 'timeout']),
  by: Principal,
})

/** The job that cancels a turn of another conversation. A turn that has ended by then stays as it is. */
export const cancelTurn: Job<z.infer<typeof Cancel>> = defineJob(
  'cancel',
  Cancel,
  (tx, workspaceId, { reason, by, ...turn }) =>
    changeTurn(tx, { ...turn, workspaceId }, (conversation, row) =>
      conversation.move(row, { type: 'cancelled', reason, by }),
    ),
)
