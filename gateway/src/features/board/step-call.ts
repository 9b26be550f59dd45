/** A tool or approval step is an ordinary turn whose one step is given, so no model is called. */
import { type AgentConfig, APPROVAL_TOOL, type Mandate } from '@turnkeep/contracts'
import type { TaskRow } from '@turnkeep/db'
import type { TurnInfo } from '@turnkeep/runtime'
import type { LockedItem } from './locked.ts'
import { factsFor, fillInput, fillText } from './step-template.ts'

export function callOf(locked: LockedItem, { step }: TaskRow): Mandate['call'] {
  if (step?.tool) return { tool: step.tool, input: fillInput(step.input ?? {}, factsFor(locked)) }
  if (!step?.approval) return undefined
  const { question, ...ask } = step.approval
  return { tool: APPROVAL_TOOL, input: { question: fillText(question, factsFor(locked)) }, ask }
}

/** An approval step has one tool, which does nothing, and asks for it on the step's own terms. */
export function rightsUnder(
  { call, tools = [] }: Mandate,
  agent: AgentConfig,
): Pick<TurnInfo, 'agent' | 'toolLists' | 'call'> {
  if (!call?.ask) return { agent, toolLists: tools, call }
  const ask = [{ ...call.ask, tool: APPROVAL_TOOL, always: false }]
  return { agent: { ...agent, tools: { allow: [], ask, deny: [] } }, toolLists: [], call }
}
