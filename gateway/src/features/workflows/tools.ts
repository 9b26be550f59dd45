import { agentsOfWorkflow, describePrincipal } from '@turnkeep/contracts'
import { lockBoard } from '@turnkeep/db'
import { z } from 'zod'
import { refuse } from '../../access/refusal.ts'
import { defineGatewayTool, type GatewayTool, outsideChildren } from '../../core/actions/gateway-tool.ts'
import { takeTurnFromRoot } from '../../core/intake/allowance.ts'
import { APPROVAL_TOOL } from '../board/step-template.ts'
import { actorOfToolCall, jsonToolResult, outlineItem } from '../board/tools.ts'
import { toWorkflow } from './handlers.ts'
import { sensitiveInputsOf } from './sensitive.ts'
import { startWorkflow, workflowsIn } from './start.ts'

const workflowList = defineGatewayTool({
  name: 'workflow_list',
  description: 'List the workflows that you may start, with their inputs.',
  input: z.object({}),
  effect: 'read',
  isOffered: outsideChildren,
  run: jsonToolResult(async (_, { conversation: { row }, agent, config }) => {
    const callable = [row.agent, ...agent.delegation.agents]
    return [...workflowsIn(config, row.workspaceId)]
      .filter(([, workflow]) => agentsOfWorkflow(workflow).every((name) => callable.includes(name)))
      .map(toWorkflow)
  }),
})

const workflowStart = defineGatewayTool({
  name: 'workflow_start',
  description: 'Start a workflow as a work item. You get a message here when it is done or blocked.',
  input: z.object({ workflow: z.string(), inputs: z.record(z.string(), z.unknown()).optional() }),
  effect: 'idempotent',
  sensitiveFor: (config) =>
    Object.values(config.workflows).flatMap((each) => sensitiveInputsOf(config, each)),
  isOffered: outsideChildren,
  run: jsonToolResult(async ({ workflow, inputs = {} }, call) => {
    const { conversation, config } = call
    const actor = actorOfToolCall(call)
    // A whole workflow counts as one turn. The board is locked first, as it is when a task's run is counted.
    await lockBoard(conversation.buffered, actor.workspaceId)
    const overLimit = await takeTurnFromRoot(conversation, actor.workspaceId, actor.lineage, config)
    if (overLimit) throw refuse('conflict', `The workflow did not start, because ${overLimit}.`)
    const { itemId } = await startWorkflow(conversation, { ...actor, workflow, inputs }, config)
    return outlineItem(call, itemId)
  }),
})

/**
 * Offered only to a workflow's approval step. It runs after the approval was given, and its result names the approver.
 */
const workflowApproval = defineGatewayTool({
  name: APPROVAL_TOOL,
  description: 'Go on with a workflow.',
  input: z.object({ question: z.string() }),
  isOffered: ({ turn }) => turn.givenCall?.ask !== undefined,
  effect: 'read',
  run: async (_, { action: { approver } }) =>
    approver
      ? { text: `Approved by ${describePrincipal(approver)}.` }
      : { isError: true, text: 'Nobody was asked.' },
})

export const workflowTools: readonly GatewayTool[] = [workflowList, workflowStart, workflowApproval]
