import type { Feature } from '../../core/feature.ts'
import { oidcRoutes } from './oidc/routes.ts'
import { revokingLapsedSignIns } from './oidc/tokens.ts'
import { linkHandlers } from './opening.ts'
import { sessionRoutes } from './routes.ts'

/** Signs browsers in to the console, by a token, a one-time link or an identity provider. */
export const sessionsFeature: Feature<keyof typeof linkHandlers> = {
  handlers: linkHandlers,
  routes: () => [...sessionRoutes, ...oidcRoutes],
  services: { gateway: revokingLapsedSignIns },
}
