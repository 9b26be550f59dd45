import { runTask } from '../pool/pool.ts'
import type { TaskOwner } from '../pool/shares.ts'
import type { JsonCheck, JsonVerdict } from './check.ts'

const DEADLINE_MS = 5000

/** A larger check goes to `runTask` in any case. */
const MAX_QUICK_SIZE = 8192

let checking: typeof import('./check.ts') | undefined

/** Checks a schema or a value within a deadline. Rejects with a `TaskFailed` if that gave no verdict. */
export async function runCheck(
  check: JsonCheck,
  owner: TaskOwner,
  signal?: AbortSignal,
): Promise<JsonVerdict> {
  const size = check.schema.length + (check.value?.json.length ?? 0)
  if (size <= MAX_QUICK_SIZE) {
    // A time limit starts a thread to watch it, which takes far longer than an ordinary check.
    checking ??= await import('./check.ts')
    if (checking.isQuickCheck(check)) return checking.checkJson(check)
  }
  return runTask('checkJson', check, { owner, deadlineMs: DEADLINE_MS, size, signal })
}
