import { countActions } from '@turnkeep/db'
import { z } from 'zod'
import { refuse } from '../../access/refusal.ts'
import {
  defineGatewayTool,
  type GatewayTool,
  outsideChildren,
  refusalAsResult,
} from '../../core/actions/gateway-tool.ts'
import { MAX_HOPS } from '../../core/intake/continuation.ts'
import { delayOf } from '../../core/jobs/delay.ts'
import { sendContinuation } from './continuations.ts'

export const followUp: GatewayTool = defineGatewayTool({
  name: 'follow_up',
  description: 'Take another turn in this conversation later, once.',
  input: z.object({
    when: z.string().describe('A delay such as 90m or 2d, or an ISO time with its zone.'),
    note: z.string().min(1).max(4000).describe('What to do then.'),
  }),
  effect: 'idempotent',
  isOffered: outsideChildren,
  run: ({ when, note }, { conversation, turn, action }) =>
    refusalAsResult(async () => {
      const delayMs = delayOf(when, turn.lineage.timezone)
      // A turn may have only one follow-up or handoff. Otherwise the number of turns could double at every step.
      const hasContinuation =
        turn.handoff !== null || (await countActions(conversation.db, turn, action.tool)) > 0
      if (hasContinuation || turn.lineage.hops >= MAX_HOPS)
        throw refuse(
          'conflict',
          `A turn may set one follow-up or hand off, and a chain of them ends after ${MAX_HOPS}.`,
        )
      await sendContinuation(conversation, turn, {
        source: { name: 'follow-up', id: action.id },
        text: `[The follow-up that you set is due. Your note:]\n${note}`,
        delayMs,
      })
      return `Set for ${new Date(Date.now() + delayMs).toISOString()}.`
    }),
})
