import type { Feature } from '../../core/feature.ts'
import { callbackRoute } from './callbacks.ts'
import { actionHandlers } from './handlers.ts'

/** Shows tool calls to operators, lets them resolve an unknown one, and takes the results of tools that answer later. */
export const actionsFeature: Feature<keyof typeof actionHandlers> = {
  handlers: actionHandlers,
  routes: () => [callbackRoute],
}
