import type { Feature } from '../../core/feature.ts'
import { inspectionHandlers } from './handlers.ts'

/** Shows operators how a turn went: its timeline, its tree of children, and the prompts that were sent. */
export const inspectionFeature: Feature<keyof typeof inspectionHandlers> = {
  handlers: inspectionHandlers,
}
