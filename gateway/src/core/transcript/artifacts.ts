import { randomUUID } from 'node:crypto'
import type { Artifact, ArtifactRef, ToolFile, TranscriptEvent } from '@turnkeep/contracts'
import { markToPassOn } from '@turnkeep/contracts'
import { insertArtifact } from '@turnkeep/db'
import { typeOfBytes } from '@turnkeep/runtime'
import type { LockedConversation } from '../turns/locked-conversation.ts'
import { markOf } from './marks.ts'

export async function storeArtifacts(
  { db, row }: LockedConversation,
  origin: Artifact['origin'],
  files: readonly ToolFile[],
): Promise<ArtifactRef[]> {
  const refs: ArtifactRef[] = []
  const mark = markToPassOn(markOf(row))
  for (const { name, mediaType, data } of files) {
    const ref = {
      id: randomUUID(),
      name: name.slice(0, 255),
      mediaType: typeOfBytes(data) ?? mediaType.slice(0, 255),
      bytes: data.length,
    }
    await insertArtifact(db, {
      ...ref,
      workspaceId: row.workspaceId,
      conversationId: row.id,
      origin,
      data,
      mark,
    })
    refs.push(ref)
  }
  return refs
}

/** The artifacts that belong to an event. */
export function artifactsOf({ type, data }: TranscriptEvent): ArtifactRef[] {
  if (type === 'tool.result') return data.artifacts
  if (type !== 'message.user') return []
  return [...(data.attachments ?? []), ...(data.excerpt ? [data.excerpt.artifact] : [])]
}
