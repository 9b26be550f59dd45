import type { Feature } from '../../core/feature.ts'
import { usageHandlers } from './handlers.ts'
import { endUnfinishedCalls, reserveBudget } from './hooks.ts'

/** Records every model call and its cost, and enforces the caps on turns, agents, people and workspaces. */
export const budgetsFeature: Feature<keyof typeof usageHandlers> = {
  handlers: usageHandlers,
  hooks: [reserveBudget, endUnfinishedCalls],
}
