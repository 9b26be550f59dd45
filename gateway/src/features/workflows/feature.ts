import type { Feature } from '../../core/feature.ts'
import { workflowHandlers } from './handlers.ts'
import { forgetStepInput } from './sensitive.ts'
import { workflowTools } from './tools.ts'

/** Starts the config's workflows as work items on the board. */
export const workflowsFeature: Feature<keyof typeof workflowHandlers> = {
  handlers: workflowHandlers,
  tools: workflowTools,
  hooks: [forgetStepInput],
}
