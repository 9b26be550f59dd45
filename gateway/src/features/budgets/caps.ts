/** Which caps a call is under, and how much output they leave it. */
import type { Principal } from '@turnkeep/contracts'
import { type Config, findAgent, type Price, principalId, type Usage } from '@turnkeep/contracts'
import type { Spend } from '@turnkeep/db'

export interface Cap {
  /** `turn`, or the scope of a day's sum. */
  scope: string
  /** For a sentence. */
  label: string
  tokens: number | undefined
  cost: number | undefined
}

/** A call is not worth making for less. */
const LEAST_OUTPUT = 32
const SHARE_OF_A_DAY = 1 / 4

/** All that a turn's calls count against, capped or not. */
export function capsOf(
  config: Config,
  { workspaceId, agent, principal }: { workspaceId: string; agent: string; principal: Principal },
): Cap[] {
  const own = findAgent(config, agent)?.budget ?? {}
  const { budget, personBudget } = config.workspaces[workspaceId] ?? {}
  const daily = (scope: string, label: string, limits = budget): Cap => ({
    scope,
    label,
    tokens: limits?.tokensPerDay,
    cost: limits?.costPerDay,
  })
  return [
    { scope: 'turn', label: 'The budget for one turn', tokens: own.tokensPerTurn, cost: own.costPerTurn },
    daily(`agent:${agent}`, 'This agent’s budget for today', own),
    daily('workspace', 'This workspace’s budget for today'),
    ...(principal.kind === 'person'
      ? [daily(principalId(principal), 'Your budget for today', personBudget ?? {})]
      : []),
  ]
}

export const isCapped = ({ tokens, cost }: Cap): boolean => tokens !== undefined || cost !== undefined

export function costOf(price: Price | undefined, usage: Usage): number | null {
  if (!price) return null
  const { inputTokens, outputTokens, cacheReadTokens: read = 0, cacheWriteTokens: written = 0 } = usage
  const { input, output, cacheRead = input, cacheWrite = input } = price
  return (
    ((inputTokens - read - written) * input +
      read * cacheRead +
      written * cacheWrite +
      outputTokens * output) /
    1_000_000
  )
}

/** The most that a call can cost: writing a prompt to the cache may be dearer than reading it plainly. */
export function worstCost(price: Price | undefined, { inputTokens, outputTokens }: Usage): number | null {
  const isDearer = (price?.cacheWrite ?? 0) > (price?.input ?? 0)
  return costOf(price, { inputTokens, outputTokens, cacheWriteTokens: isDearer ? inputTokens : 0 })
}

/** A call that is cancelled or lost costs all that it reserved, which must not be the whole day's budget. */
export function defaultOutput(caps: readonly Cap[], price: Price | undefined): number {
  const whole = caps
    .filter(({ scope }) => scope !== 'turn')
    .flatMap(({ tokens, cost }) => [
      tokens,
      cost && price?.output ? (cost * 1_000_000) / price.output : undefined,
    ])
    .filter((tokens) => tokens !== undefined)
  return Math.max(LEAST_OUTPUT, Math.floor(Math.min(...whole) * SHARE_OF_A_DAY))
}

/** The output tokens that a call may ask for under `cap`, or undefined if it does not fit. */
export function allowance(
  cap: Cap,
  spent: Spend,
  wanted: Usage,
  price: Price | undefined,
): number | undefined {
  const byTokens = (cap.tokens ?? Number.POSITIVE_INFINITY) - spent.tokens - wanted.inputTokens
  const money =
    (cap.cost ?? Number.POSITIVE_INFINITY) -
    spent.cost -
    (worstCost(price, { ...wanted, outputTokens: 0 }) ?? 0)
  const byCost = price?.output ? (money * 1_000_000) / price.output : Number.POSITIVE_INFINITY
  const allowed = Math.floor(Math.min(wanted.outputTokens, byTokens, byCost))
  return money >= 0 && allowed >= Math.min(wanted.outputTokens, LEAST_OUTPUT) ? allowed : undefined
}
