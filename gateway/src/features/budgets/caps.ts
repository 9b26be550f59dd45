/** Works out which caps apply to a model call, what the call costs, and how many output tokens the caps leave it. */
import type { AgentConfig, Principal } from '@turnkeep/contracts'
import { type Config, findAgent, type Price, principalId, ratesOf, type Usage } from '@turnkeep/contracts'
import type { Spend } from '@turnkeep/db'

export interface Cap {
  /** `turn` for the cap on one turn. Otherwise the key of a daily sum: `workspace`, `agent:NAME` or a person's id. */
  scope: string
  /** For the cap on one turn, if it is an earlier turn's: the id of that turn, which is the first of the root. */
  sharedWith?: string
  /** The subject of the message "… is used up." */
  label: string
  tokens: number | undefined
  cost: number | undefined
}

/** A model call that could produce fewer tokens than this is not made. */
const MIN_OUTPUT_TOKENS = 32
const MAX_SHARE_OF_DAILY_CAP = 1 / 4

/** Every scope that a turn's calls are counted in, including those for which the config sets no limit. */
export function capsOf(
  config: Config,
  { workspaceId, agent, principal }: { workspaceId: string; agent: string; principal: Principal },
): Cap[] {
  const agentBudget: Partial<AgentConfig['budget']> = findAgent(config, agent)?.budget ?? {}
  const { budget, personBudget } = config.workspaces[workspaceId] ?? {}
  const daily = (scope: string, label: string, limits = budget): Cap => ({
    scope,
    label,
    tokens: limits?.tokensPerDay,
    cost: limits?.costPerDay,
  })
  return [
    {
      scope: 'turn',
      label: 'The budget for one turn',
      tokens: agentBudget.tokensPerTurn,
      cost: agentBudget.costPerTurn,
    },
    daily(`agent:${agent}`, 'This agent’s budget for today', agentBudget),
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
  const { input, output, cacheRead = input, cacheWrite = input } = ratesOf(price, inputTokens)
  return (
    ((inputTokens - read - written) * input +
      read * cacheRead +
      written * cacheWrite +
      outputTokens * output) /
    1_000_000
  )
}

/** The most that a call can cost. Some providers charge more for input that they write to their cache. */
export function worstCaseCost(price: Price | undefined, { inputTokens, outputTokens }: Usage): number | null {
  if (!price) return null
  const { input, cacheWrite = input } = ratesOf(price, inputTokens)
  const isCacheWriteDearer = cacheWrite > input
  return costOf(price, { inputTokens, outputTokens, cacheWriteTokens: isCacheWriteDearer ? inputTokens : 0 })
}

/** How much output `cost` buys in a call with this much input. */
function outputTokensFor(cost: number, price: Price | undefined, inputTokens: number): number {
  const rate = price && ratesOf(price, inputTokens).output
  return rate ? (cost * 1_000_000) / rate : Number.POSITIVE_INFINITY
}

/**
 * The limit on output for an agent that sets none. A call that is lost with its process is charged all that it reserved,
 * and others wait for a running one. So one call may reserve only a share of the smallest daily cap.
 */
export function defaultOutputTokens(
  caps: readonly Cap[],
  price: Price | undefined,
  inputTokens: number,
): number {
  const dailyCapsInTokens = caps
    .filter(({ scope }) => scope !== 'turn')
    .flatMap(({ tokens, cost }) => [tokens, cost && outputTokensFor(cost, price, inputTokens)])
    .filter((tokens) => tokens !== undefined)
  return Math.max(MIN_OUTPUT_TOKENS, Math.floor(Math.min(...dailyCapsInTokens) * MAX_SHARE_OF_DAILY_CAP))
}

/** The output tokens that a call may ask for under `cap`, or undefined if it does not fit. */
export function allowedOutputTokens(
  cap: Cap,
  spent: Spend,
  wanted: Usage,
  price: Price | undefined,
): number | undefined {
  const byTokens = (cap.tokens ?? Number.POSITIVE_INFINITY) - spent.tokens - wanted.inputTokens
  const costLeft =
    (cap.cost ?? Number.POSITIVE_INFINITY) -
    spent.cost -
    (worstCaseCost(price, { ...wanted, outputTokens: 0 }) ?? 0)
  const byCost = outputTokensFor(costLeft, price, wanted.inputTokens)
  const allowed = Math.floor(Math.min(wanted.outputTokens, byTokens, byCost))
  return costLeft >= 0 && allowed >= Math.min(wanted.outputTokens, MIN_OUTPUT_TOKENS) ? allowed : undefined
}
