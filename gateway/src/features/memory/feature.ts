import { contextRecalling, historySummarised } from '../../core/attempts/host.ts'
import type { Feature } from '../../core/feature.ts'
import { memoryHandlers } from './handlers.ts'
import { recall, remember } from './recall.ts'
import { memoryTools } from './tools.ts'

/** Keeps what an agent learns across conversations, and recalls it, with knowledge, into each turn. */
export const memoryFeature: Feature<keyof typeof memoryHandlers> = {
  handlers: memoryHandlers,
  tools: memoryTools,
  hooks: [contextRecalling.on(recall), historySummarised.on(remember)],
}
