import { postCards, remindApprovers } from '../approvals/cards.ts'
import { finishRun, retryTask } from '../board/runs.ts'
import { fireOnTime } from '../board/signals.ts'
import { showAtHome } from '../children/approvals.ts'
import { reportToParent } from '../children/outcomes.ts'
import { startSequel } from '../children/sequels.ts'
import { intakeLater } from '../intake/later.ts'
import { endWorkflowRun, startNextRun } from '../schedules/outcomes.ts'
import { cancelTurn } from '../turns/cancel.ts'
import type { Errand } from './errand.ts'

export const errands: readonly Errand[] = [
  intakeLater,
  cancelTurn,
  startNextRun,
  endWorkflowRun,
  reportToParent,
  startSequel,
  finishRun,
  retryTask,
  fireOnTime,
  // A child's approvals, shown where the person is.
  showAtHome,
  postCards,
  remindApprovers,
]
