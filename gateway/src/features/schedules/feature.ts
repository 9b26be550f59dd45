import { hashJson } from '@turnkeep/db'
import type { Feature } from '../../core/feature.ts'
import type { Precedence } from '../config-precedence/feature.ts'
import { configAdopted, configSummarising } from '../config-precedence/feature.ts'
import { findToolSchedules } from './background.ts'
import { definitionsIn, storeConfiguredSchedules } from './configured.ts'
import { scheduleHandlers } from './handlers.ts'
import { endScheduleRun, endWorkflowRun, reportWorkflowOutcome, startNextRun } from './outcomes.ts'
import { startScheduler } from './scheduler.ts'
import { scheduleTools } from './tools.ts'

/** Runs schedules and heartbeats: from the config, the API and agents' tools. */
export const schedulesFeature: Feature<keyof typeof scheduleHandlers, Precedence> = {
  handlers: scheduleHandlers,
  tools: scheduleTools,
  jobs: [startNextRun, endWorkflowRun],
  hooks: [
    findToolSchedules,
    endScheduleRun,
    reportWorkflowOutcome,
    // A webhook's name cannot contain a colon, so this key clashes with none.
    configSummarising.on((config) => ({ ':schedules': hashJson(definitionsIn(config)) })),
    configAdopted.on(storeConfiguredSchedules),
  ],
  workers: { gateway: [startScheduler] },
}
