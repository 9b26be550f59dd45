import type { ArtifactRef, TranscriptEvent } from '@turnkeep/contracts'

/** The artifacts that belong to an event. */
export function artifactsOf({ type, data }: TranscriptEvent): ArtifactRef[] {
  if (type === 'tool.result') return data.artifacts
  if (type !== 'message.user') return []
  return [...(data.attachments ?? []), ...(data.excerpt ? [data.excerpt.artifact] : [])]
}
