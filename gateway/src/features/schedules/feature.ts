import { hashJson } from '@turnkeep/db'
import type { Feature } from '../../core/feature.ts'
import type { Precedence } from '../config-precedence/feature.ts'
import { configAdopted, configSummarising } from '../config-precedence/feature.ts'
import { adoptConfig, draftsOf } from './configured.ts'
import { startScheduler } from './firing.ts'
import { scheduleHandlers } from './handlers.ts'
import { endScheduleRun, endWorkflowRun, reportWorkflowOutcome, startNextRun } from './outcomes.ts'
import { scheduleTools } from './tools.ts'

/** Runs schedules and heartbeats: from the config, the API and agents' tools. */
export const schedulesFeature: Feature<keyof typeof scheduleHandlers, Precedence> = {
  handlers: scheduleHandlers,
  tools: scheduleTools,
  jobs: [startNextRun, endWorkflowRun],
  hooks: [
    endScheduleRun,
    reportWorkflowOutcome,
    // No webhook's name holds a colon.
    configSummarising.on((config) => ({ ':schedules': hashJson(draftsOf(config)) })),
    configAdopted.on(adoptConfig),
  ],
  workers: { gateway: [startScheduler] },
}
