import type { Feature } from '../../core/feature.ts'
import { policyHandlers } from './explain-policy.ts'
import { agentHandlers } from './handlers.ts'

/** Describes agents and their policies, and pauses and resumes them. */
export const agentsFeature: Feature<keyof typeof agentHandlers | keyof typeof policyHandlers> = {
  handlers: { ...agentHandlers, ...policyHandlers },
}
