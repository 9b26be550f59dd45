import type { Feature } from '../../core/feature.ts'
import { usageHandlers } from './handlers.ts'
import { bookUnfinishedCalls, reserveBudget } from './reserve-call.ts'

/** Records every model call and its cost, and holds turns, agents, people and workspaces to their caps. */
export const budgetsFeature: Feature<keyof typeof usageHandlers> = {
  handlers: usageHandlers,
  hooks: [reserveBudget, bookUnfinishedCalls],
}
