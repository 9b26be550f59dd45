import type { Feature } from '../../core/feature.ts'
import { holdHandlers } from './hold.ts'
import { createBackupRoute } from './route.ts'

/** Streams a backup, and releases a database that was restored from one. */
export const backupFeature: Feature<keyof typeof holdHandlers> = {
  handlers: holdHandlers,
  routes: () => [createBackupRoute()],
}
