import type { DefinedTool } from '@turnkeep/contracts'

export interface ExecutorOptions {
  /** The address of any gateway. */
  url: string
  /** A token with the role `executor`. The token's name is the executor's name. */
  token: string
  /** The tools to offer, by name. */
  tools: Record<string, DefinedTool>
  /** Stops the executor, once the calls that it has begun have finished or 20 seconds have passed. */
  signal?: AbortSignal
  /** Called whenever the executor connects or loses the server. */
  onStatus?: (status: { connected: boolean; detail: string }) => void
}
