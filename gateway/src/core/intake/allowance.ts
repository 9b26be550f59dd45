/**
 * A model can start turns that start more turns. So each root may start only so many in a day, whatever its budget.
 * Whatever opens a turn on a model's word asks here first.
 */
import type { Config, Lineage } from '@turnkeep/contracts'
import { DEFAULT_TURNS_PER_ROOT, findAgent } from '@turnkeep/contracts'
import { countTurnOfRoot, findTurn, raiseAlert } from '@turnkeep/db'
import { z } from 'zod'
import type { Transaction } from '../database/store.ts'
import { defineJob, type Job } from '../jobs/job.ts'
import { notifySender } from '../transcript/notices.ts'
import { changeTurn } from '../turns/locked-conversation.ts'

const Reached = z.object({ rootId: z.uuid(), agent: z.string(), limit: z.int() })

/** Tells the sender and the operators. It is a job, because the limit can be reached in another conversation than the sender's. */
export const reportTurnLimit: Job<z.infer<typeof Reached>> = defineJob(
  'root.limit',
  Reached,
  async (tx, workspaceId, { rootId, agent, limit }) => {
    const root = await findTurn(tx.db, { workspaceId }, rootId)
    const detail = `One message to ${agent} led to ${limit} turns in a day, so no more of its work starts today. If that was meant, raise budget.turnsPerRoot.`
    await raiseAlert(tx.db, {
      workspaceId,
      kind: 'turn_limit',
      target: root?.conversationId ?? rootId,
      detail,
    })
    if (!root) return
    const text = `The work on your message has reached its limit of ${limit} turns in a day, so no more of it starts today. Send a message to have the agent go on.`
    await changeTurn(tx, root, (conversation, { id: turnId, route }) =>
      notifySender(conversation, route, { type: 'notice', turnId, data: { code: 'turn_limit', text } }),
    )
  },
)

/**
 * Counts a turn that is about to be opened with this lineage. If its root has none left, returns why, as a clause that
 * follows "because", and tells the sender and the operators once.
 */
export async function takeTurnFromRoot(
  tx: Transaction,
  workspaceId: string,
  { root }: Lineage,
  config: Config,
): Promise<string | undefined> {
  if (!root) return undefined
  const { turnId: rootId, agent } = root
  const limit = findAgent(config, agent)?.budget.turnsPerRoot ?? DEFAULT_TURNS_PER_ROOT
  const count = await countTurnOfRoot(tx.db, { id: rootId, workspaceId }, limit)
  if (count === 'counted') return undefined
  if (count === 'reached') await reportTurnLimit.send(tx, workspaceId, { rootId, agent, limit })
  return `the message that this comes from has led to ${limit} turns today, which is the limit`
}
