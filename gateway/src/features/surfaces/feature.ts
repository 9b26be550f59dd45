import type { Feature } from '../../core/feature.ts'
import type { DeliveryTargets } from '../outbox/targets.ts'
import { watchGroups } from './groups.ts'
import { surfaceHandlers } from './health.ts'
import { pairingHandlers } from './pairing.ts'
import { surfaceRoute } from './route.ts'
import { Surfaces } from './surfaces.ts'

/** Listens to Slack, Discord and other chat platforms, decides who is let in, and hands their messages to intake. */
export const surfacesFeature: Feature<
  keyof typeof surfaceHandlers | keyof typeof pairingHandlers,
  Surfaces | DeliveryTargets
> = {
  handlers: { ...surfaceHandlers, ...pairingHandlers },
  routes: () => [surfaceRoute],
  services: { gateway: Surfaces.layer },
  workers: { gateway: [watchGroups] },
}
