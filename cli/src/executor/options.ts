import type { DefinedTool } from '@turnkeep/contracts'

export interface ExecutorOptions {
  /** The address of any gateway. */
  url: string
  /** One with the role `executor`. Its name is the executor's. */
  token: string
  /** By name. */
  tools: Record<string, DefinedTool>
  /** Stops it, once the calls that it has begun have finished or 20 seconds have passed. */
  signal?: AbortSignal
  /** Hears a sentence whenever it connects or loses the server. */
  onStatus?: (status: { connected: boolean; detail: string }) => void
}
