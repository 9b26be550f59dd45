/** The library's public exports. Each name here must keep working, so add only what users need. */
import type { ExecutorOptions } from './executor/options.ts'
import type { Turnkeep, TurnkeepOptions } from './library/options.ts'

export {
  type DefinedTool,
  defineTool,
  type HistoryQuery,
  type ModelEvent,
  type ModelRequest,
  type OpenSurface,
  type Post,
  type PostReceipt,
  type Principal,
  type Provider,
  parseAddress,
  type Surface,
  type SurfaceContext,
  type SurfaceMessage,
  type SurfaceQuote,
  SurfaceRefusal,
  type ToolContext,
  type ToolEffect,
  type ToolOptions,
  ToolRefusal,
} from '@turnkeep/contracts'
export { z } from 'zod'
export type { ExecutorOptions, Turnkeep, TurnkeepOptions }

/**
 * Starts a whole node in this process, and resolves once it is ready. The server's code is loaded only on this call.
 */
export async function startTurnkeep(options: TurnkeepOptions): Promise<Turnkeep> {
  return (await import('./library/start.ts')).start(options)
}

/** Offers tools to a server elsewhere, until `signal` aborts. It rejects when trying again cannot help. */
export async function runExecutor(options: ExecutorOptions): Promise<void> {
  return (await import('./executor/executor.ts')).run(options)
}
