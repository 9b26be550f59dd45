/** Chooses the artifacts whose content is sent to a model. The model learns only the names of the others. */
import type { ArtifactRef, FileKind } from '@turnkeep/contracts'
import type { ProjectedMessage } from './blocks.ts'

/** The largest file, before base64, that every provider with support for the kind accepts. */
const MAX_FILE_BYTES: Record<FileKind, number> = { image: 3_750_000, pdf: 8_000_000 }

function kindOf(mediaType: string): FileKind | undefined {
  if (/^image\/(png|jpeg|gif|webp)$/.test(mediaType)) return 'image'
  return mediaType === 'application/pdf' ? 'pdf' : undefined
}

/** An estimate. It is far too high for a large photograph, on purpose: that bounds the bytes in one request. */
export function tokensOfFile({ mediaType, bytes }: ArtifactRef): number {
  return Math.ceil(Math.max(1600, bytes / (kindOf(mediaType) === 'pdf' ? 80 : 200)))
}

export interface ModelCapabilities {
  accepts: readonly FileKind[]
  /** The limit for all the files of one message together. */
  maxFileTokens: number
}

export function visibleFiles(
  { artifacts }: ProjectedMessage,
  { accepts, maxFileTokens }: ModelCapabilities,
): ArtifactRef[] {
  if (!artifacts?.length) return []
  let room = maxFileTokens
  return artifacts.filter((artifact) => {
    const kind = kindOf(artifact.mediaType)
    if (
      !kind ||
      !accepts.includes(kind) ||
      artifact.bytes > MAX_FILE_BYTES[kind] ||
      tokensOfFile(artifact) > room
    )
      return false
    room -= tokensOfFile(artifact)
    return true
  })
}
