import type { Feature } from '../../core/feature.ts'
import { knowledgeHandlers } from './handlers.ts'
import { knowledgeSearch } from './tool.ts'

/** Keeps the team's documents as passages, and searches them. */
export const knowledgeFeature: Feature<keyof typeof knowledgeHandlers> = {
  handlers: knowledgeHandlers,
  tools: [knowledgeSearch],
}
