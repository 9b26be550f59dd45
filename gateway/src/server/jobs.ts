import { intakeLater } from '../core/intake/continuation.ts'
import type { Job } from '../core/jobs/job.ts'
import { cancelTurn } from '../core/turns/cancel.ts'
import { finishRun, retryTask } from '../features/board/runs.ts'
import { fireOnTime } from '../features/board/signals.ts'
import { copyApprovalToRoot } from '../features/children/approvals.ts'
import { startContinuation } from '../features/children/continuations.ts'
import { reportToParent } from '../features/children/outcomes.ts'
import { postCards, remindApprovers } from '../features/outbox/approval-cards.ts'
import { endWorkflowRun, startNextRun } from '../features/schedules/outcomes.ts'

export const errands: readonly Job[] = [
  intakeLater,
  cancelTurn,
  startNextRun,
  endWorkflowRun,
  reportToParent,
  startContinuation,
  finishRun,
  retryTask,
  fireOnTime,
  // A child's approvals, shown where the person is.
  copyApprovalToRoot,
  postCards,
  remindApprovers,
]
