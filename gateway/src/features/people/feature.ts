import type { Feature } from '../../core/feature.ts'
import { startErasureSweep } from './erasing.ts'
import { peopleHandlers } from './handlers.ts'
import { identityHandlers } from './identities.ts'

/** Lists and links people, and disables and erases them. */
export const peopleFeature: Feature<keyof typeof identityHandlers | keyof typeof peopleHandlers> = {
  handlers: { ...identityHandlers, ...peopleHandlers },
  workers: { gateway: [startErasureSweep] },
}
