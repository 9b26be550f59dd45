/** Prompts the person for what a parked turn needs: the decision on an approval, the answer to a question, or a connection. */
import { type ConnectionRequest, type Need, type Question, type Turn, TurnkeepError } from '@turnkeep/client'
import {
  type Approval,
  describeAlways,
  type Params,
  principalId,
  reasonNotToDecide,
} from '@turnkeep/contracts'
import { explainHowToConnect } from '../connections/waiting.ts'
import { invocation } from '../flags.ts'
import type { Remote } from '../remote/connect.ts'
import { formatRequest, whoDecides } from '../terminal/approval.ts'
import { describeConnectionRequest } from '../terminal/connection.ts'
import { questionText } from '../terminal/events.ts'
import type { Input } from './input.ts'
import type { View } from './view.ts'

export interface PromptContext {
  remote: Remote
  view: View
  agent: string
  /** Undefined when the input is not a terminal. */
  ask: Input['ask']
  /** Sends a message, without waiting for its reply. */
  send(text: string): Promise<unknown>
  /** Runs the text if it is a command such as /quit, and returns whether it was. */
  runIfCommand(text: string): Promise<boolean>
}

/**
 * `given`: the turn has what it needed. `elsewhere`: it must be given somewhere else. `piped`: the next line of standard
 * input will be the answer.
 */
export type PromptResult = 'given' | 'elsewhere' | 'piped'

type Decision = Omit<Params<'approvals.decide'>, 'id'>

/** Accepts only whole words, so that a stray key cannot decide. */
export function parseDecision(text: string, offersAlways: boolean): Decision | undefined {
  const word = text.trim().toLowerCase()
  if (word === 'once') return { decision: 'approve' }
  if (word === 'always' && offersAlways) return { decision: 'approve', always: true }
  const denial = /^deny(?:[\s:,]+(.*))?$/is.exec(text.trim())
  return denial ? { decision: 'deny', reason: denial[1] } : undefined
}

async function promptForApproval(
  context: PromptContext,
  approval: Approval,
  signal: AbortSignal,
): Promise<PromptResult> {
  const { remote, view, ask } = context
  const { id, offersAlways } = approval
  view.line({ note: formatRequest(approval), style: 'bold' })
  // The server makes the real check. This one only avoids prompting someone whom the server would refuse.
  if (!ask || reasonNotToDecide(remote.me.principal, approval)) {
    const how = `They can run: ${invocation()} approvals approve ${id}`
    view.line({ note: `${whoDecides(approval)}\n${how}`, style: 'dim' })
    return 'elsewhere'
  }
  const covered = describeAlways(approval)
  if (covered) view.line({ note: covered, style: 'dim', tight: true })
  const always = offersAlways ? '"always", ' : ''
  while (true) {
    signal.throwIfAborted()
    view.line({ note: `Type "once" to approve, ${always}or "deny" and any reason.`, style: 'dim' })
    const text = await ask('decide', signal)
    if (await context.runIfCommand(text)) continue
    const decision = parseDecision(text, offersAlways)
    if (!decision) continue
    try {
      await remote.client.approvals.decide({ id, ...decision })
      return 'given'
    } catch (error) {
      if (!(error instanceof TurnkeepError) || error.code === 'unauthorized') throw error
      view.line({ note: error.detail, style: 'red' })
      if (error.code === 'conflict' || error.code === 'forbidden') return 'elsewhere'
    }
  }
}

async function promptForAnswer(
  context: PromptContext,
  turn: Turn,
  question: Question,
  signal: AbortSignal,
): Promise<PromptResult> {
  const { remote, view, ask } = context
  view.line({ speaker: context.agent, text: questionText(question) })
  if (principalId(turn.principal) !== principalId(remote.me.principal)) {
    view.line({ note: 'This question is for whoever asked for the turn.', style: 'dim' })
    return 'elsewhere'
  }
  if (!ask) return 'piped'
  while (true) {
    signal.throwIfAborted()
    const text = await ask('answer', signal)
    if (text.trim() === '' || (await context.runIfCommand(text))) continue
    const { options } = question
    const isChoice = /^\d+$/.test(text.trim()) && !options.some((option) => /^\d/.test(option))
    try {
      await context.send((isChoice && options[Number(text) - 1]) || text)
      return 'given'
    } catch (error) {
      if (!(error instanceof TurnkeepError) || error.code === 'unauthorized') throw error
      view.line({ note: error.detail, style: 'red' })
    }
  }
}

async function showConnectionRequest(
  { remote, view }: PromptContext,
  conversationId: string,
  request: ConnectionRequest,
  signal: AbortSignal,
): Promise<PromptResult> {
  const how = await explainHowToConnect(remote, conversationId, request)
  signal.throwIfAborted()
  view.line({ note: describeConnectionRequest(request), style: 'bold' })
  view.line({ note: how, style: 'dim' })
  return 'elsewhere'
}

/** Rejects when `signal` aborts, which means that the turn no longer has this need. */
export function promptForNeed(
  context: PromptContext,
  turn: Turn,
  need: Need,
  signal: AbortSignal,
): Promise<PromptResult> {
  if (need.kind === 'connection')
    return showConnectionRequest(context, turn.conversationId, need.connection, signal)
  return need.kind === 'approval'
    ? promptForApproval(context, need.approval, signal)
    : promptForAnswer(context, turn, need.question, signal)
}
