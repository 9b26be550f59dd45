/**
 * The transaction that reserves the worst-case cost of one model call, so that a cap applies across turns and
 * processes. `hooks.ts` runs it, and retries it.
 *
 * A first try assumes that the call fits under every daily cap, and its write checks that. If it does not fit, the
 * second try locks and reads the daily sums before it decides.
 */

import type { Price, TokenScale, Usage } from '@turnkeep/contracts'
import {
  findTokenScale,
  lockPayer,
  markAlerted,
  NO_SPEND,
  openSums,
  raiseAlert,
  readSums,
  reserveCall,
  type Spend,
  type Sum,
  sumReserved,
  type TokenScales,
  type TurnRow,
} from '@turnkeep/db'
import { type CallPlan, learnScale, likelyFactor } from '@turnkeep/runtime'
import { LRUCache } from 'lru-cache'
import type { ConversationInDecision } from '../../core/turns/decide.ts'
import type { LockedConversation } from '../../core/turns/locked-conversation.ts'
import { allowedOutputTokens, type Cap, isCapped, worstCaseCost } from './caps.ts'
import type { PendingFrame } from './frames.ts'

export interface ReservationRequest {
  /** The id of the call's row. */
  id: string
  caps: Cap[]
  /** The attempt's own. Near a cap, the model's entry is read again. */
  tokenScales: TokenScales
  price: Price | undefined
  frame: PendingFrame
}

/** `busy` means that the call would fit if it were not for the reservations of other calls that are still running. */
export type ReservationResult = { outputTokens: number } | { reached: Cap } | 'busy'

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

/** The daily caps that a call has lately not fitted under. A first try that assumed room there would only fail. */
const nearlyReached = new LRUCache<string, true>({ max: 10_000, ttl: 10_000 })

export function scaleOf(ofModel: TokenScale | undefined, { lastReport }: CallPlan): TokenScale {
  return learnScale(ofModel, lastReport)
}

const scaled = (tokens: number, factor: number): number => Math.ceil(tokens * factor)

/** A call's size: as its model will likely count it, and at most. */
function sizesOf(
  plan: CallPlan,
  { tokenScales }: ReservationRequest,
): Record<'likely' | 'most', Usage> & { factor: number } {
  const { inputTokens, outputTokens } = plan
  const scale = scaleOf(tokenScales[plan.model], plan)
  const factor = likelyFactor(scale)
  return {
    factor,
    likely: { inputTokens: scaled(inputTokens, factor), outputTokens },
    most: { inputTokens: scaled(inputTokens, scale.high), outputTokens },
  }
}

function fitsWhole(cap: Cap, spent: Spend | undefined, call: Usage, price: Price | undefined): boolean {
  return spent !== undefined && allowedOutputTokens(cap, spent, call, price) === call.outputTokens
}

/**
 * A call reserves the most that it can use. If that does not fit, it waits until no other call has a reservation, and
 * then runs alone if its likely size fits. So calls to a model whose count is still unknown cannot pass a cap together.
 */
export async function reserve(
  conversation: ConversationInDecision,
  turn: TurnRow,
  plan: CallPlan,
  request: ReservationRequest,
): Promise<ReservationResult> {
  const { db, buffered, row } = conversation
  const { id: turnId, workspaceId, conversationId } = turn
  const { id, price } = request
  const { purpose, model } = plan
  const [scopes, caps] = [dailyScopesOf(request.caps), request.caps.filter(isCapped)]

  const payerId = turn.lineage.root?.turnId ?? null
  const spentUnderTurnCap = new Map<Cap, Spend & { reserved: Spend }>()
  for (const cap of caps.filter((each) => !isDaily(each)))
    spentUnderTurnCap.set(cap, await lockPayer(db, workspaceId, cap.sharedWith ?? turnId))
  const dailyCaps = caps.filter(isDaily)
  const spentUnder = (cap: Cap, sums: readonly Sum[]): Spend | undefined =>
    spentUnderTurnCap.get(cap) ?? sums.find(({ scope }) => scope === cap.scope)

  const keyOf = ({ scope }: Cap): string => `${workspaceId} ${scope}`
  const isAssumedToFit = caps.every((cap) =>
    isDaily(cap)
      ? conversation.isFirstTry && !nearlyReached.has(keyOf(cap))
      : fitsWhole(cap, spentUnderTurnCap.get(cap), sizesOf(plan, request).most, price),
  )
  let sums: readonly Sum[] = []
  if (!isAssumedToFit) {
    await openSums(buffered, workspaceId, dailyScopesOf(caps))
    // The scale is read after the locks, so that it includes the report of each call that has made room.
    const [locked, scale] = await Promise.all([
      readSums(db, workspaceId, scopes, { lock: true }),
      findTokenScale(db, workspaceId, model),
    ])
    sums = locked
    if (scale) request.tokenScales[model] = scale
  }

  const { factor, likely, most } = sizesOf(plan, request)
  let { outputTokens } = plan
  for (const cap of isAssumedToFit ? [] : caps) {
    const spent = spentUnder(cap, sums) ?? NO_SPEND
    if (fitsWhole(cap, spent, most, price)) continue
    if (isDaily(cap)) nearlyReached.set(keyOf(cap), true)
    const reserved = spentUnderTurnCap.get(cap)?.reserved ?? (await sumReserved(db, workspaceId, cap.scope))
    const settled = { tokens: spent.tokens - reserved.tokens, cost: spent.cost - reserved.cost }
    const allowed = allowedOutputTokens(cap, settled, likely, price)
    if (allowed === undefined) {
      await alertOnce(conversation, cap)
      return { reached: cap }
    }
    if (reserved.tokens > 0) return 'busy'
    outputTokens = Math.min(outputTokens, allowed)
  }

  const { inputTokens } = most
  const worstCase = { inputTokens, outputTokens, cost: worstCaseCost(price, { inputTokens, outputTokens }) }
  const parts = plan.report.parts.map((part) => ({ ...part, tokens: scaled(part.tokens, factor) }))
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
      report: { ...plan.report, parts },
      afterSeq: conversation.lastSeq(),
      frame: request.frame.hash,
      ...worstCase,
    },
    isAssumedToFit ? dailyCaps : [],
  )
  return { outputTokens }
}
