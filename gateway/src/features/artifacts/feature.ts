import type { Feature } from '../../core/feature.ts'
import { downloadRoute } from './download.ts'
import { artifactHandlers } from './handlers.ts'
import { artifactRead } from './tool.ts'

/** Serves attachments and large tool results, to people and to the agent. */
export const artifactsFeature: Feature<keyof typeof artifactHandlers> = {
  handlers: artifactHandlers,
  routes: () => [downloadRoute],
  tools: [artifactRead],
}
