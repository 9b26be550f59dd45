import type { Feature } from '../../core/feature.ts'
import { executorHandlers } from './handlers.ts'

/** Lets a machine elsewhere offer tools, and passes calls to it through the database. */
export const executorsFeature: Feature<keyof typeof executorHandlers> = {
  handlers: executorHandlers,
}
