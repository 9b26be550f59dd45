import type { Feature } from '../../core/feature.ts'
import { callbackRoute } from './callbacks.ts'
import { actionHandlers } from './handlers.ts'
import { tellParent, tellParentOfResolution } from './parents.ts'

/**
 * Shows tool calls to operators, lets them resolve a call whose outcome is unknown, and receives results by callback.
 */
export const actionsFeature: Feature<keyof typeof actionHandlers> = {
  handlers: actionHandlers,
  routes: () => [callbackRoute],
  jobs: [tellParent],
  hooks: [tellParentOfResolution],
}
