/**
 * Sets a call's cost aside, so that a cap holds across turns and processes. Near a daily cap, that is decided under
 * the locks on its sums. Far from one, the write itself checks, so that turns do not wait in line for a round trip.
 */

import type { Price } from '@turnkeep/contracts'
import {
  lockPayer,
  markAlerted,
  openSums,
  raiseAlert,
  readSums,
  reserveCall,
  type Spend,
  type Sql,
  type Sum,
  sumCalls,
  type TurnRow,
} from '@turnkeep/db'
import type { CallPlan } from '@turnkeep/runtime'
import type { LockedConversation } from '../../core/turns/locked-conversation.ts'
import { allowance, type Cap, isCapped, worstCost } from './caps.ts'
import type { PendingFrame } from './frames.ts'

export interface Terms {
  id: string
  caps: Cap[]
  price: Price | undefined
  frame: PendingFrame
}

/** `busy` when only the reservations of calls under way stand in the way. */
export type Reserved = { outputTokens: number } | { reached: Cap } | 'busy'

const NOTHING: Spend = { tokens: 0, cost: 0 }

async function alertOnce({ db, row }: LockedConversation, { scope }: Cap): Promise<void> {
  const { workspaceId, agent } = row
  if (scope === 'turn') {
    const detail = `A turn of ${agent} reached the budget for one turn, and failed.`
    return raiseAlert(db, { workspaceId, kind: 'budget', target: `agent:${agent} turn`, detail })
  }
  const day = await markAlerted(db, workspaceId, scope)
  const detail = `The daily budget of ${scope} is used up. Turns fail until midnight UTC, or until it is raised.`
  if (day) await raiseAlert(db, { workspaceId, kind: 'budget', target: `${scope} ${day}`, detail })
}

const isDaily = ({ scope }: Cap): boolean => scope !== 'turn'
const scopesOf = (caps: readonly Cap[]): string[] => caps.filter(isDaily).map(({ scope }) => scope)

/** The sums that have a cap, without their locks. */
export async function glanceAtSums(db: Sql, workspaceId: string, caps: readonly Cap[]): Promise<Sum[]> {
  const scopes = scopesOf(caps.filter(isCapped))
  return scopes.length > 0 ? readSums(db, workspaceId, scopes) : []
}

function hasRoom(sums: readonly Sum[], cap: Cap, plan: CallPlan, price: Price | undefined): boolean {
  const spent = sums.find(({ scope }) => scope === cap.scope)
  return spent !== undefined && allowance(cap, spent, plan, price) === plan.outputTokens
}

/** If `glance` shows room that another turn takes first, the transaction fails as overdrawn. */
export async function reserve(
  conversation: LockedConversation,
  turn: TurnRow,
  plan: CallPlan,
  terms: Terms,
  glance: readonly Sum[] = [],
): Promise<Reserved> {
  const { db, buffered, row } = conversation
  const { id: turnId, workspaceId, conversationId } = turn
  const { id, price } = terms
  const [scopes, caps] = [scopesOf(terms.caps), terms.caps.filter(isCapped)]

  const payerId = turn.lineage.payer?.turnId ?? null
  const ofTurn = caps.some(({ scope }) => scope === 'turn')
    ? await lockPayer(db, workspaceId, payerId ?? turnId)
    : undefined
  const daily = caps.filter(isDaily)
  const isFar = daily.every((cap) => hasRoom(glance, cap, plan, price))
  if (!isFar) await openSums(buffered, workspaceId, scopesOf(caps))
  const sums = isFar ? glance : await readSums(db, workspaceId, scopes, { lock: true })
  let { outputTokens } = plan
  for (const cap of caps) {
    const { scope } = cap
    const spent =
      scope === 'turn' ? (ofTurn ?? NOTHING) : (sums.find((sum) => sum.scope === scope) ?? NOTHING)
    const allowed = allowance(cap, spent, plan, price)
    const isCut = allowed === undefined || allowed < plan.outputTokens
    if (isCut && scope !== 'turn') {
      const held = await sumCalls(db, workspaceId, { scope, status: 'reserved' })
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
  await terms.frame.store(buffered)
  await reserveCall(
    buffered,
    {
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
    },
    isFar ? daily : [],
  )
  return { outputTokens }
}
