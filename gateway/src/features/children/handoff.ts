/**
 * The tool `handoff` only notes the new agent on the turn. The conversation changes its agent when that turn completes,
 * so that no turn is run partly by one agent and partly by another.
 */
import { changeAgent, countActions, updateTurn } from '@turnkeep/db'
import { z } from 'zod'
import { defineGatewayTool, type GatewayTool, outsideChildren } from '../../core/actions/gateway-tool.ts'
import type { HookRegistration } from '../../core/hooks.ts'
import { MAX_HOPS } from '../../core/intake/continuation.ts'
import { turnEnded } from '../../core/turns/locked-conversation.ts'
import { whyNotCallable } from './callable.ts'
import { sendContinuation } from './continuations.ts'

export const handoff: GatewayTool = defineGatewayTool({
  name: 'handoff',
  description:
    'Pass this conversation to another agent for good. It takes over after your reply, and sees the conversation so far.',
  input: z.object({
    agent: z.string(),
    note: z.string().max(4000).describe('What it should know and do next.'),
  }),
  effect: 'idempotent',
  isOffered: outsideChildren,
  describeFor: ({ delegation }) => `The agents: ${delegation.agents.join(', ') || 'none'}.`,
  async run({ agent, note }, { conversation: { db, row }, turn, config }) {
    if (agent === row.agent) return { isError: true, text: 'That is you.' }
    if (turn.lineage.hops >= MAX_HOPS) return { isError: true, text: 'This has been passed on too often.' }
    // If a turn could both follow up and hand off, the number of turns could double at every step.
    if ((await countActions(db, turn, 'follow_up')) > 0)
      return { isError: true, text: 'A turn that has set a follow-up cannot hand off.' }
    const refusal = await whyNotCallable(db, config, turn, row.agent, agent)
    if (refusal) return { isError: true, text: refusal }
    await updateTurn(db, turn, { handoff: { agent, note } })
    return { text: `${agent} takes over after your reply. Tell the person so, briefly.` }
  },
})

export const completeHandoff: HookRegistration = turnEnded.on(async (conversation, turn) => {
  if (!turn.handoff || turn.status !== 'completed') return
  const { row, buffered } = conversation
  const { agent: to, note } = turn.handoff
  await changeAgent(buffered, row, to)
  conversation.append({ type: 'conversation.handoff', turnId: turn.id, data: { from: row.agent, to, note } })
  const text = `[The agent ${row.agent} wrote the replies so far, and has handed this conversation to you, ${to}. Its note:]\n${note}`
  await sendContinuation(conversation, turn, { source: { name: 'handoff', id: turn.id }, text })
})
