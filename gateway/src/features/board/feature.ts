import type { Feature } from '../../core/feature.ts'
import { findSignalsAndTasks } from './background.ts'
import { boardHandlers } from './handlers.ts'
import { recallOpenWork } from './open-work.ts'
import { finishRun, reportRunOutcome, retryTask } from './run-outcomes.ts'
import { fireSignalOnTime } from './signals.ts'
import { boardTools } from './tools.ts'

/** The WorkBoard: work items, their tasks, the turns that run those tasks, and signals that wake a conversation. */
export const boardFeature: Feature<keyof typeof boardHandlers> = {
  handlers: boardHandlers,
  tools: boardTools,
  jobs: [finishRun, retryTask, fireSignalOnTime],
  hooks: [reportRunOutcome, recallOpenWork, findSignalsAndTasks],
}
