/**
 * Divides an agent's context window among the parts of a prompt. Counts are estimates: no tokenizer fits every model.
 * `models/token-scale.ts` corrects them for a model that counts more.
 */
import { type AgentConfig, BYTES_PER_TOKEN } from '@turnkeep/contracts'

export const tokensIn = (text: string): number => Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN)

export const sum = (numbers: readonly number[]): number => numbers.reduce((total, each) => total + each, 0)

/** The most tokens that each part may take. */
export interface ContextShares {
  /** Kept free for the model's answer. */
  answer: number
  summary: number
  pins: number
  work: number
  memories: number
  passages: number
  /** A turn's input. A larger message goes in as an excerpt. */
  input: number
}

export function contextSharesOf({
  contextWindow: window,
  maxOutputTokens,
}: Pick<AgentConfig, 'contextWindow' | 'maxOutputTokens'>): ContextShares {
  const share = (fraction: number, maxTokens = window): number =>
    Math.floor(Math.min(maxTokens, window * fraction))
  return {
    answer: Math.min(maxOutputTokens ?? share(1 / 4, 16_384), share(1 / 2)),
    summary: share(1 / 10, 4000),
    pins: share(1 / 10, 5000),
    work: share(1 / 20, 1500),
    memories: share(1 / 20, 1500),
    passages: share(1 / 8, 4000),
    input: share(2 / 5),
  }
}

/** The shares of what goes with an input, for a model that counts `factor` times the estimate. */
export function scaledShares(shares: ContextShares, factor: number): ContextShares {
  const { work, memories, passages } = shares
  return { ...shares, work: work / factor, memories: memories / factor, passages: passages / factor }
}

/** The agent as its tools see it, which size their results by its window. */
export function withinLearnedWindow(
  agent: AgentConfig,
  windows: Readonly<Record<string, number>>,
): AgentConfig {
  const learned = windows[agent.model]
  return learned !== undefined && learned < agent.contextWindow ? { ...agent, contextWindow: learned } : agent
}
