import type { Feature } from '../../core/feature.ts'
import { stateHandlers } from './handlers.ts'
import { historySearch } from './history-search.ts'
import { stateSet } from './pins.ts'

/** What outlasts compaction: a conversation's pinned facts and summary, and a search of the part that was summarised. */
export const stateFeature: Feature<keyof typeof stateHandlers> = {
  handlers: stateHandlers,
  tools: [stateSet, historySearch],
}
