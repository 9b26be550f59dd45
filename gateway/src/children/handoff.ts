/** The agent changes only as the turn completes, so that no turn is half one agent's and half another's. */
import { changeAgent, countActions, updateTurn } from '@turnkeep/db'
import { z } from 'zod'
import { defineStoredTool, type StoredTool } from '../actions/stored-tool.ts'
import type { LockedConversation } from '../conversations/locked.ts'
import { MOST_HOPS } from '../intake/later.ts'
import type { TurnEnd } from '../turns/endings.ts'
import { whyNotCallable } from './callable.ts'
import { sendSequel } from './sequels.ts'

export const handoff: StoredTool = defineStoredTool({
  name: 'handoff',
  description:
    'Pass this conversation to another agent for good. It takes over after your reply, and sees the conversation so far.',
  input: z.object({
    agent: z.string(),
    note: z.string().max(4000).describe('What it should know and do next.'),
  }),
  effect: 'idempotent',
  notInChildren: true,
  describeFor: ({ delegation }) => `The agents: ${delegation.agents.join(', ') || 'none'}.`,
  async run({ agent, note }, { conversation: { tx, row }, turn, config }) {
    if (agent === row.agent) return { isError: true, text: 'That is you.' }
    if ((turn.mandate.hops ?? 0) >= MOST_HOPS)
      return { isError: true, text: 'This has been passed on too often.' }
    // With both, a chain could double at every turn.
    if ((await countActions(tx, turn, 'follow_up')) > 0)
      return { isError: true, text: 'A turn that has set a follow-up cannot hand off.' }
    const refusal = await whyNotCallable(tx, config, turn, row.agent, agent)
    if (refusal) return { isError: true, text: refusal }
    await updateTurn(tx, turn, { handoff: { agent, note } })
    return { text: `${agent} takes over after your reply. Tell the person so, briefly.` }
  },
})

export async function handOver(conversation: LockedConversation, { turn, status }: TurnEnd): Promise<void> {
  if (!turn.handoff || status !== 'completed') return
  const { row, later } = conversation
  const { agent: to, note } = turn.handoff
  await changeAgent(later, row, to)
  conversation.append({ type: 'conversation.handoff', turnId: turn.id, data: { from: row.agent, to, note } })
  const text = `[The agent ${row.agent} wrote the replies so far, and has handed this conversation to you, ${to}. Its note:]\n${note}`
  await sendSequel(conversation, turn, { source: { name: 'handoff', id: turn.id }, text })
}
