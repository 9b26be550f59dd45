import type { Feature } from '../../core/feature.ts'
import { capabilityHandlers } from './capabilities.ts'
import { startReporting } from './node-report.ts'

/** Says which agents, models, tools and surfaces work right now, from what each node reports. */
export const healthFeature: Feature<keyof typeof capabilityHandlers> = {
  handlers: capabilityHandlers,
  workers: { everyNode: [startReporting] },
}
