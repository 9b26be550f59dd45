/** Puts to the person what a parked turn needs of them: a decision, or an answer. */
import { type Need, type Question, type Turn, TurnkeepError } from '@turnkeep/client'
import {
  type Approval,
  describeAlways,
  type Params,
  principalId,
  reasonNotToDecide,
} from '@turnkeep/contracts'
import { invocation } from '../flags.ts'
import type { Remote } from '../remote/connect.ts'
import { formatRequest, whoDecides } from '../terminal/approval.ts'
import { questionText } from '../terminal/events.ts'
import type { Input } from './input.ts'
import type { View } from './view.ts'

export interface Desk {
  remote: Remote
  view: View
  agent: string
  /** Missing where nobody is at a terminal. */
  ask: Input['ask']
  /** Sends a message, without waiting for its reply. */
  send(text: string): Promise<unknown>
  /** Whether this text was a command such as /quit, which has been carried out. */
  obey(text: string): Promise<boolean>
}

/**
 * `given`: the turn has what it needed. `elsewhere`: someone else must give it. `piped`: the next line of the
 * pipe is the answer.
 */
export type Attended = 'given' | 'elsewhere' | 'piped'

type Decision = Omit<Params<'approvals.decide'>, 'id'>

/** Whole words only, so that no slip of a finger decides. */
export function parseDecision(text: string, offersAlways: boolean): Decision | undefined {
  const word = text.trim().toLowerCase()
  if (word === 'once') return { decision: 'approve' }
  if (word === 'always' && offersAlways) return { decision: 'approve', always: true }
  const denial = /^deny(?:[\s:,]+(.*))?$/is.exec(text.trim())
  return denial ? { decision: 'deny', reason: denial[1] } : undefined
}

async function attendApproval(desk: Desk, approval: Approval, signal: AbortSignal): Promise<Attended> {
  const { remote, view, ask } = desk
  const { id, offersAlways } = approval
  view.line({ note: formatRequest(approval), style: 'bold' })
  // The server has the last word. This only spares a prompt to someone whom it would refuse.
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
    if (await desk.obey(text)) continue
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

async function attendQuestion(
  desk: Desk,
  turn: Turn,
  question: Question,
  signal: AbortSignal,
): Promise<Attended> {
  const { remote, view, ask } = desk
  view.line({ speaker: desk.agent, text: questionText(question) })
  if (principalId(turn.principal) !== principalId(remote.me.principal)) {
    view.line({ note: 'This question is for whoever asked for the turn.', style: 'dim' })
    return 'elsewhere'
  }
  if (!ask) return 'piped'
  while (true) {
    signal.throwIfAborted()
    const text = await ask('answer', signal)
    if (text.trim() === '' || (await desk.obey(text))) continue
    const { options } = question
    const isChoice = /^\d+$/.test(text.trim()) && !options.some((option) => /^\d/.test(option))
    try {
      await desk.send((isChoice && options[Number(text) - 1]) || text)
      return 'given'
    } catch (error) {
      if (!(error instanceof TurnkeepError) || error.code === 'unauthorized') throw error
      view.line({ note: error.detail, style: 'red' })
    }
  }
}

/** Rejects when `signal` says that the need has passed. */
export function attend(desk: Desk, turn: Turn, need: Need, signal: AbortSignal): Promise<Attended> {
  return need.kind === 'approval'
    ? attendApproval(desk, need.approval, signal)
    : attendQuestion(desk, turn, need.question, signal)
}
