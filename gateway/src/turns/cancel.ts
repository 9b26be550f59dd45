import { Principal } from '@turnkeep/contracts'
import { z } from 'zod'
import { changeTurn } from '../conversations/locked.ts'
import { defineErrand, type Errand } from '../errands/errand.ts'

const Cancel = z.object({
  id: z.uuid(),
  conversationId: z.uuid(),
  reason: z.enum(['requested', 'parent', 'timeout']),
  by: Principal,
})

/** Cancels a turn of another conversation. One that has ended by then stays as it is. */
export const cancelTurn: Errand<z.infer<typeof Cancel>> = defineErrand(
  'cancel',
  Cancel,
  (unit, workspaceId, { reason, by, ...turn }) =>
    changeTurn(unit, { ...turn, workspaceId }, (conversation, row) =>
      conversation.move(row, { type: 'cancelled', reason, by }),
    ),
)
