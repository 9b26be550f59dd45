/**
 * The transaction that reserves the worst-case cost of one model call, so that a cap applies across turns and
 * processes. `hooks.ts` runs it, and retries it.
 *
 * Near a daily cap, the daily sums are locked and read before deciding. Far from every cap, an unlocked read is enough
 * and the write checks the caps again, so that turns do not queue for those locks during a round trip.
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
import { allowedOutputTokens, type Cap, isCapped, worstCaseCost } from './caps.ts'
import type { PendingFrame } from './frames.ts'

export interface ReservationRequest {
  /** The id of the call's row. */
  id: string
  caps: Cap[]
  price: Price | undefined
  frame: PendingFrame
}

/** `busy` means that the call would fit if it were not for the reservations of other calls that are still running. */
export type ReservationResult = { outputTokens: number } | { reached: Cap } | 'busy'

const NO_SPEND: Spend = { tokens: 0, cost: 0 }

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
const dailyScopesOf = (caps: readonly Cap[]): string[] => caps.filter(isDaily).map(({ scope }) => scope)

/** Reads the daily sums that have a cap, without locking them. */
export async function readSumsUnlocked(db: Sql, workspaceId: string, caps: readonly Cap[]): Promise<Sum[]> {
  const scopes = dailyScopesOf(caps.filter(isCapped))
  return scopes.length > 0 ? readSums(db, workspaceId, scopes) : []
}

function fitsWholeCall(sums: readonly Sum[], cap: Cap, plan: CallPlan, price: Price | undefined): boolean {
  const spent = sums.find(({ scope }) => scope === cap.scope)
  return spent !== undefined && allowedOutputTokens(cap, spent, plan, price) === plan.outputTokens
}

/**
 * If `unlockedSums` showed room that another turn has taken since, the transaction fails with an error that
 * `isOverBudget` recognises.
 */
export async function reserve(
  conversation: LockedConversation,
  turn: TurnRow,
  plan: CallPlan,
  request: ReservationRequest,
  unlockedSums: readonly Sum[] = [],
): Promise<ReservationResult> {
  const { db, buffered, row } = conversation
  const { id: turnId, workspaceId, conversationId } = turn
  const { id, price } = request
  const [scopes, caps] = [dailyScopesOf(request.caps), request.caps.filter(isCapped)]

  const payerId = turn.lineage.root?.turnId ?? null
  const spentUnderTurnCap = new Map<Cap, Spend>()
  for (const cap of caps.filter((each) => !isDaily(each)))
    spentUnderTurnCap.set(cap, await lockPayer(db, workspaceId, cap.sharedWith ?? turnId))
  const dailyCaps = caps.filter(isDaily)
  const isFarFromCaps = dailyCaps.every((cap) => fitsWholeCall(unlockedSums, cap, plan, price))
  if (!isFarFromCaps) await openSums(buffered, workspaceId, dailyScopesOf(caps))
  const sums = isFarFromCaps ? unlockedSums : await readSums(db, workspaceId, scopes, { lock: true })
  let { outputTokens } = plan
  for (const cap of caps) {
    const { scope } = cap
    const spent = spentUnderTurnCap.get(cap) ?? sums.find((sum) => sum.scope === scope) ?? NO_SPEND
    const allowed = allowedOutputTokens(cap, spent, plan, price)
    const isLimited = allowed === undefined || allowed < plan.outputTokens
    if (isLimited && scope !== 'turn') {
      const reservedByOthers = await sumCalls(db, workspaceId, { scope, status: 'reserved' })
      const settled = {
        tokens: spent.tokens - reservedByOthers.tokens,
        cost: spent.cost - reservedByOthers.cost,
      }
      if (reservedByOthers.tokens > 0 && allowedOutputTokens(cap, settled, plan, price) !== undefined)
        return 'busy'
    }
    if (allowed === undefined) {
      await alertOnce(conversation, cap)
      return { reached: cap }
    }
    outputTokens = Math.min(outputTokens, allowed)
  }

  const { purpose, model, inputTokens, report } = plan
  const worstCase = { inputTokens, outputTokens, cost: worstCaseCost(price, { inputTokens, outputTokens }) }
  if (plan.context) conversation.append({ type: 'context.added', turnId, data: plan.context })
  await request.frame.store(buffered)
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
      frame: request.frame.hash,
      ...worstCase,
    },
    isFarFromCaps ? dailyCaps : [],
  )
  return { outputTokens }
}
