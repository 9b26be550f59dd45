/** How an agent's window is shared out. Sizes are estimates, because no tokenizer fits every model. */
import { type AgentConfig, BYTES_PER_TOKEN } from '@turnkeep/contracts'

export const tokensIn = (text: string): number => Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN)

export const sum = (numbers: readonly number[]): number => numbers.reduce((total, each) => total + each, 0)

export interface Shares {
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

export function contextSharesOf({ contextWindow: window, maxOutputTokens }: AgentConfig): Shares {
  const share = (fraction: number, most = window): number => Math.floor(Math.min(most, window * fraction))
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
