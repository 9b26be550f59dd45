import type { ExecutorCall, ExecutorOutcome } from '@turnkeep/contracts'

/** How long a call waits for its executor to begin it. */
export const PICK_UP_TIMEOUT_MS = 10_000

interface ExecutorRef {
  workspaceId: string
  name: string
}

/** How a runtime reaches executors. Both methods wait out an absent database. */
export interface ExecutorLink {
  /** The tools that the executor last offered, as JSON, whether or not it is connected now. */
  offerOf(executor: ExecutorRef): Promise<string | undefined>
  call(
    executor: ExecutorRef,
    request: Omit<ExecutorCall, 'id'>,
    signal: AbortSignal,
  ): Promise<ExecutorOutcome>
}
