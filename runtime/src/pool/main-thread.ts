/**
 * Tries a small task on the main thread, so that ordinary input needs no other. Size does not bound the time that a
 * pattern takes, so the try is stopped after a moment.
 */
import { setImmediate as nextLoopTurn } from 'node:timers/promises'
import { type Context, createContext, Script } from 'node:vm'

const TRY_MS = 40

/** `vm` serves only for its time limit, which also stops a regular expression. */
const callWork = new Script('work()')
let context: Context | undefined

/** What tries have taken in this turn of the event loop. */
let spentMs = 0

/** Undefined if `work` was stopped or threw. It must leave nothing half done when it is stopped at any point. */
export async function tryOnMainThread<Output>(work: () => Output): Promise<{ output: Output } | undefined> {
  while (spentMs >= TRY_MS) await nextLoopTurn()
  if (spentMs === 0) {
    setImmediate(() => {
      spentMs = 0
    })
  }
  context ??= createContext()
  let finished: { output: Output } | undefined
  context.work = (): void => {
    finished = { output: work() }
  }
  const startedAt = performance.now()
  try {
    callWork.runInContext(context, { timeout: TRY_MS })
  } catch {
    // On a busy machine the time can run out just after the work has finished, and then its output still counts.
  }
  context.work = undefined
  spentMs += performance.now() - startedAt
  return finished
}
