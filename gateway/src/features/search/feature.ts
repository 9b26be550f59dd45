import type { Feature } from '../../core/feature.ts'
import { embeddings } from './embeddings.ts'

/** The search behind memory and knowledge. It embeds their items in the background, if the config names a model. */
export const searchFeature: Feature = {
  services: { everyNode: embeddings },
}
