/** The stages before a call may start: grant, validate, bind, policy. They run again whenever the turn resumes. */
import { quote, suggest, type ToolContext, type ToolInput } from '@turnkeep/contracts'
import type { Admission, OpenAction, TurnInfo } from '../host.ts'
import { ownerOf } from '../pool/pool.ts'
import { bind, withoutBound } from './binding.ts'
import { flowOf } from './flow.ts'
import { sendingLongIntegers } from './long-integers.ts'
import { decide, isGranted, isListed } from './policy/policy.ts'
import { maskInput } from './redaction.ts'
import { isStandIn, type Obstacle } from './stand-in.ts'
import type { AnyTool, ToolSet } from './toolbox.ts'
import { validate } from './validation.ts'

export type Checked =
  | { tool: AnyTool; admission: Admission }
  | { obstacle: Obstacle }
  | { status: 'failed' | 'denied'; text: string }

export function factsOf(turn: TurnInfo, actionId: string): Omit<ToolContext, 'signal'> {
  const {
    id: turnId,
    conversationId,
    workspaceId: workspace,
    agentName: agent,
    audience,
    scope,
    principal,
    route,
  } = turn
  const unknownYet = { approver: null, callbackUrl: null }
  return {
    actionId,
    turnId,
    conversationId,
    workspace,
    agent,
    audience,
    scope,
    principal,
    surface: route.surface,
    ...unknownYet,
  }
}

const denied = (why: string): Checked => ({ status: 'denied', text: `Denied: ${why} The tool did not run.` })
const invalid = (mistakes: string): Checked => ({
  status: 'failed',
  text: `Error: invalid arguments: ${mistakes}. The tool did not run.`,
})

/** Rejects if the tool's own schema or check is broken, and with a `TaskFailed` if validating ran out of time. */
export async function checkCall(
  turn: TurnInfo,
  toolSet: ToolSet,
  action: OpenAction,
  signal?: AbortSignal,
): Promise<Checked> {
  const tool = toolSet.find(action.tool)
  // A reload can take rights from a running turn and add none, as its rules were written for other tools.
  const policies = tool && tool === toolSet.search ? [] : [turn.policyNow(), turn.agent.tools]
  const requester = {
    sender: turn.principal,
    surface: turn.route.surface,
    sourcePrefixes: toolSet.sourcePrefixes,
  }
  const named = tool ?? { name: action.tool }
  if (
    !policies.every((policy) => isGranted(policy, named, requester)) ||
    !isListed(turn.toolLists, named, requester)
  ) {
    const names = toolSet.offered.map(({ name }) => name)
    const advice = toolSet.inCatalogue ? 'Find your tools with tool_search.' : suggest(action.tool, names)
    return denied(`You have no tool named ${quote(action.tool)}. ${advice}`)
  }
  if (!tool) return { status: 'failed', text: `Error: no tool named ${quote(action.tool)} is available now.` }
  if (isStandIn(tool)) return { obstacle: tool.obstacle }
  // This comes before `check`, which is the tool's own code too.
  if (turn.barredTools?.includes(tool.name)) {
    const why = 'the server stopped responding during a call of this tool, so this turn may not call it again'
    return { status: 'failed', text: `Error: ${why}.` }
  }

  const validated = await validate(tool, withoutBound(tool, action.arguments), ownerOf(turn), signal)
  if ('mistakes' in validated) {
    const isUndeclared = toolSet.inCatalogue > 0 && !tool.implied
    return invalid(validated.mistakes + (isUndeclared ? '. tool_search gives the schema' : ''))
  }
  const facts = factsOf(turn, action.id)
  const input = bind(tool, validated.input, facts, 'request')
  if (!input) return denied('This tool acts for a person, and this turn was not asked for by one.')
  const mistakes = 'run' in tool ? await tool.check?.(bind(tool, input, facts, 'start') ?? input) : undefined
  if (mistakes?.length)
    return invalid(mistakes.map(({ path, message }) => `${path.join('.')} ${message}`).join('; '))

  const call = { ...requester, tool: tool.name, implied: tool.implied, input, mark: action.mark }
  const decisions = policies.map((policy) => decide(policy, call))
  if (decisions.some(({ verdict }) => verdict === 'deny'))
    return denied('The policy does not allow this call.')
  const sensitive = toolSet.sensitiveOf(tool.name)
  const admission: Admission = {
    input,
    shown: maskInput(input, sensitive),
    sensitive,
    effect: tool.effect,
    takesCallback: 'run' in tool && tool.callbackTimeout !== undefined,
    flow: flowOf(tool, input),
    ask: decisions.find((decision) => decision.verdict === 'ask'),
  }
  // An approval under one rule covers what that same rule would ask about.
  const mayGoOn = (next: ToolInput): boolean =>
    policies.every((policy, index) => {
      const { verdict, rule } = decide(policy, { ...call, input: next })
      return verdict === 'allow' || (verdict === 'ask' && rule === decisions[index]?.rule)
    })
  if (!('run' in tool)) return { tool, admission }
  return { tool: sendingLongIntegers(tool.limitedBy?.(mayGoOn) ?? tool, validated.longIntegers), admission }
}
