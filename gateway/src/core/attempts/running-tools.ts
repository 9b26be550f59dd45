/** A running tool outlives its turn's fiber, so that its result can still be recorded. */
import type { TurnHost } from '@turnkeep/runtime'
import { Effect, Fiber, Scope } from 'effect'
import { NodeStatus } from '../node/node.ts'

export interface RunningTools {
  /**
   * Gives one attempt its `shield`. `owner` names the attempt in `finishing`. Once the node is stopping, no tool
   * starts.
   */
  shieldFor(owner: string): TurnHost['shield']
  /** Waits until the tools of one owner, or of all, have ended and been recorded. */
  finishing(owner?: string): Effect.Effect<void>
}

/** Tools that are still running when the scope closes are given up. */
export const trackRunningTools: Effect.Effect<RunningTools, never, NodeStatus | Scope.Scope> = Effect.gen(
  function* () {
    const { stopping } = yield* NodeStatus
    // A scope closes last in, first out. Forked in the caller's own scope, a tool would be interrupted before the
    // shutdown's grace began.
    const scope = yield* Scope.fork(yield* Effect.scope)
    const running = new Map<Fiber.Fiber<unknown, unknown>, string>()

    return {
      shieldFor: (owner) => (work) =>
        Effect.uninterruptibleMask((restore) =>
          Effect.gen(function* () {
            if (stopping.isOpen()) return yield* restore(Effect.never)
            const cancel = new AbortController()
            const fiber = yield* Effect.forkIn(Effect.interruptible(work(cancel.signal)), scope)
            running.set(fiber, owner)
            fiber.addObserver(() => running.delete(fiber))
            return yield* Effect.onInterrupt(restore(Fiber.join(fiber)), () =>
              Effect.sync(() => cancel.abort()),
            )
          }),
        ),
      finishing: (owner) =>
        Effect.suspend(() => {
          const fibers = [...running].filter(([, key]) => key === (owner ?? key)).map(([fiber]) => fiber)
          return Effect.asVoid(Fiber.awaitAll(fibers))
        }),
    }
  },
)
