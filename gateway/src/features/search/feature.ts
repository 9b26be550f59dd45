import type { Feature } from '../../core/feature.ts'
import { embeddings } from './embeddings.ts'

/** Searches memories and passages, and embeds them in the background if the config names an embedding model. */
export const searchFeature: Feature = {
  services: { everyNode: embeddings },
}
