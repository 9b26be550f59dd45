import type { ExecutorCall, ExecutorOutcome } from '@turnkeep/contracts'

/** How long a call waits for its executor to begin it. */
export const PICK_UP_TIMEOUT_MS = 10_000

interface ExecutorRef {
  workspaceId: string
  name: string
}

export interface RemoteCall {
  request: Omit<ExecutorCall, 'id'>
  /** The JSON of the offered tool. Copies of an executor can differ, and only one with this very tool gets the call. */
  definition: string
  /** The tool works on the agent's files, so all its calls go to the same copy while that one serves. */
  usesFolder: boolean
}

/** How a runtime reaches executors. Both methods wait out an absent database. */
export interface ExecutorLink {
  /** The JSON of a list: the tools of the connected copies, the newest copy's first, or else those last offered. */
  offerOf(executor: ExecutorRef): Promise<string | undefined>
  call(executor: ExecutorRef, call: RemoteCall, signal: AbortSignal): Promise<ExecutorOutcome>
}
