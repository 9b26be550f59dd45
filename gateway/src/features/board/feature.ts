import type { Feature } from '../../core/feature.ts'
import { boardHandlers } from './handlers.ts'
import { recallOpenWork } from './open-work.ts'
import { finishRun, reportRunOutcome, retryTask } from './run-outcomes.ts'
import { fireOnTime } from './signals.ts'
import { boardTools } from './tools.ts'

/** The WorkBoard: work items, their tasks and the runs of those, and signals that wake a conversation. */
export const boardFeature: Feature<keyof typeof boardHandlers> = {
  handlers: boardHandlers,
  tools: boardTools,
  jobs: [finishRun, retryTask, fireOnTime],
  hooks: [reportRunOutcome, recallOpenWork],
}
