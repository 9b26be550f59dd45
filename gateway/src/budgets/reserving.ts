/** Sets a call's cost aside under the locks on its sums, so that a cap holds across turns and processes. */

import type { Price } from '@turnkeep/contracts'
import {
  lockPayer,
  lockSums,
  markAlerted,
  openSums,
  raiseAlert,
  reserveCall,
  type Spend,
  sumCalls,
  type TurnRow,
} from '@turnkeep/db'
import type { CallPlan } from '@turnkeep/runtime'
import type { LockedConversation } from '../conversations/locked.ts'
import type { PendingFrame } from '../inspection/frames.ts'
import { allowance, type Cap, isCapped, worstCost } from './caps.ts'

export interface Terms {
  id: string
  caps: Cap[]
  price: Price | undefined
  frame: PendingFrame
}

/** `busy` when only the reservations of calls under way stand in the way. */
export type Reserved = { outputTokens: number } | { reached: Cap } | 'busy'

const NOTHING: Spend = { tokens: 0, cost: 0 }

async function alertOnce({ tx, row }: LockedConversation, { scope }: Cap): Promise<void> {
  const { workspaceId, agent } = row
  if (scope === 'turn') {
    const detail = `A turn of ${agent} reached the budget for one turn, and failed.`
    return raiseAlert(tx, { workspaceId, kind: 'budget', target: `agent:${agent} turn`, detail })
  }
  const day = await markAlerted(tx, workspaceId, scope)
  const detail = `The daily budget of ${scope} is used up. Turns fail until midnight UTC, or until it is raised.`
  if (day) await raiseAlert(tx, { workspaceId, kind: 'budget', target: `${scope} ${day}`, detail })
}

export async function reserve(
  conversation: LockedConversation,
  turn: TurnRow,
  plan: CallPlan,
  terms: Terms,
): Promise<Reserved> {
  const { tx, later, row } = conversation
  const { id: turnId, workspaceId, conversationId } = turn
  const { id, price } = terms
  const scopesOf = (caps: Cap[]): string[] =>
    caps.map(({ scope }) => scope).filter((scope) => scope !== 'turn')
  const [scopes, caps] = [scopesOf(terms.caps), terms.caps.filter(isCapped)]

  const payerId = turn.mandate.payer?.turnId ?? null
  const ofTurn = caps.some(({ scope }) => scope === 'turn')
    ? await lockPayer(tx, workspaceId, payerId ?? turnId)
    : undefined
  const isDaily = scopesOf(caps).length > 0
  if (isDaily) await openSums(later, workspaceId, scopesOf(caps))
  const sums = isDaily ? await lockSums(tx, workspaceId, scopes) : []
  let { outputTokens } = plan
  for (const cap of caps) {
    const { scope } = cap
    const spent =
      scope === 'turn' ? (ofTurn ?? NOTHING) : (sums.find((sum) => sum.scope === scope) ?? NOTHING)
    const allowed = allowance(cap, spent, plan, price)
    const isCut = allowed === undefined || allowed < plan.outputTokens
    if (isCut && scope !== 'turn') {
      const held = await sumCalls(tx, workspaceId, { scope, status: 'reserved' })
      const settled = { tokens: spent.tokens - held.tokens, cost: spent.cost - held.cost }
      if (held.tokens > 0 && allowance(cap, settled, plan, price) !== undefined) return 'busy'
    }
    if (allowed === undefined) {
      await alertOnce(conversation, cap)
      return { reached: cap }
    }
    outputTokens = Math.min(outputTokens, allowed)
  }

  const { purpose, model, inputTokens, report } = plan
  const figures = { inputTokens, outputTokens, cost: worstCost(price, { inputTokens, outputTokens }) }
  if (plan.context) conversation.append({ type: 'context.added', turnId, data: plan.context })
  await terms.frame.store(later)
  await reserveCall(later, {
    id,
    workspaceId,
    conversationId,
    turnId,
    agent: row.agent,
    scopes,
    payerId,
    purpose,
    model,
    report,
    afterSeq: conversation.lastSeq(),
    frame: terms.frame.digest,
    ...figures,
  })
  return { outputTokens }
}
