import { childTurns, updateAction } from '@turnkeep/db'
import { z } from 'zod'
import { defineGatewayTool, type GatewayTool, type GatewayToolCall } from '../../core/actions/gateway-tool.ts'
import { takeTurnFromRoot } from '../../core/intake/allowance.ts'
import { inheritedFrom, MAX_HOPS } from '../../core/intake/continuation.ts'
import { whyNotCallable } from './callable.ts'
import type { Child } from './open-child.ts'
import { openChild } from './open-child.ts'

/**
 * Normally the child's time-out ends the parent's wait. The wait's own deadline is this much later, in case the job
 * that reports the child's outcome never runs.
 */
const WAIT_MARGIN_MS = 600_000

async function whyOverLimit({ conversation, turn, agent }: GatewayToolCall): Promise<string | undefined> {
  const { maxDepth, maxChildren } = agent.delegation
  const { ancestors, hops } = turn.lineage
  if (ancestors.length >= maxDepth || hops >= MAX_HOPS)
    return 'Work may be delegated no further. Do it yourself.'
  const isFull = (await childTurns(conversation.db, turn)).length >= maxChildren
  return isFull ? `A turn may have ${maxChildren} children, and this one has.` : undefined
}

export const delegate: GatewayTool = defineGatewayTool({
  name: 'delegate',
  description:
    'Have a task done in a conversation of its own, and get its result. The child sees only the task, so put in ' +
    'all that it needs. Several calls in one response run at the same time.',
  input: z.object({
    task: z.string().min(1).max(50_000),
    agent: z.string().optional().describe('Another agent. By default you.'),
    wait: z
      .boolean()
      .optional()
      .describe('With false you go on now, and the result comes as a later message.'),
  }),
  effect: 'idempotent',
  concurrent: true,
  describeFor: ({ delegation }) =>
    delegation.agents.length > 0 ? `Other agents: ${delegation.agents.join(', ')}.` : '',

  async run({ task, agent: namedAgent, wait = true }, call) {
    const { conversation, turn, action, agent, config } = call
    const { row, db } = conversation
    const to = namedAgent || row.agent
    const refusal = (await whyOverLimit(call)) ?? (await whyNotCallable(db, config, turn, row.agent, to))
    if (refusal) return { isError: true, text: refusal }

    // A child cannot delegate with `wait: false`: it ends with its one turn, so nobody would read the result. Neither
    // can a turn that a child's result started, or each result could bring many more.
    const { ancestors, followsChildResult = false } = turn.lineage
    const waits = wait || turn.route.surface === 'child' || followsChildResult
    const { authority, lineage } = inheritedFrom(turn, row)
    const overLimit = await takeTurnFromRoot(conversation, row.workspaceId, lineage, config)
    if (overLimit)
      return {
        isError: true,
        text: `Nothing was delegated, because ${overLimit}. Report where things stand.`,
      }
    const { timeout: timeoutMs } = agent.delegation
    const child: Child = {
      parent: row,
      agent: to,
      task,
      timeoutMs,
      authority,
      source: { name: waits ? 'delegate' : 'delegate-later', id: action.id },
      origin: { kind: 'delegation', actionId: action.id, waits },
      lineage: {
        ...lineage,
        trace: turn.lineage.trace,
        ancestors: [...ancestors, { turnId: turn.id, conversationId: row.id }],
      },
    }
    const { conversationId, turnId } = await openChild(conversation, child, config)
    conversation.append({
      type: 'child.started',
      turnId: turn.id,
      data: { actionId: action.id, agent: to, conversationId, turnId },
    })

    if (!waits) return { text: `Started as ${conversationId}. Its result will come as a message.` }
    await updateAction(db, action, {
      status: 'waiting',
      waitingFor: 'child',
      waitMs: timeoutMs + WAIT_MARGIN_MS,
    })
    return 'waiting'
  },
})
