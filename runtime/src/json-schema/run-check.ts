import { runTask } from '../pool/pool.ts'
import type { TaskOwner } from '../pool/shares.ts'
import type { JsonCheck, JsonVerdict } from './check.ts'

const DEADLINE_MS = 5000

/** Checks a schema or a value within a deadline. Rejects with a `TaskFailed` if that gave no verdict. */
export function runCheck(check: JsonCheck, owner: TaskOwner, signal?: AbortSignal): Promise<JsonVerdict> {
  const size = check.schema.length + (check.value?.json.length ?? 0)
  return runTask('checkJson', check, { owner, deadlineMs: DEADLINE_MS, size, signal })
}
