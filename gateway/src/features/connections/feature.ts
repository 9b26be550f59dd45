import type { Feature } from '../../core/feature.ts'
import { connectionHandlers } from './handlers.ts'
import { connectRoutes } from './routes.ts'
import { endConnectionWait, requireConnection, waitForUnlistedTool, withdrawRequest } from './waiting.ts'

/** Stores the credentials with which tools reach the team's systems, and makes a call wait until it has one. */
export const connectionsFeature: Feature<keyof typeof connectionHandlers> = {
  handlers: connectionHandlers,
  routes: () => connectRoutes,
  jobs: [endConnectionWait],
  hooks: [requireConnection, waitForUnlistedTool, withdrawRequest],
}
