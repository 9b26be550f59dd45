/** Which artifacts a model gets to see for itself, and not only by name. */
import type { ArtifactRef, FileKind } from '@turnkeep/contracts'
import type { Line } from './blocks.ts'

/** What every provider that takes the kind takes, before base64. */
const LARGEST_BYTES: Record<FileKind, number> = { image: 3_750_000, pdf: 8_000_000 }

function kindOf(mediaType: string): FileKind | undefined {
  if (/^image\/(png|jpeg|gif|webp)$/.test(mediaType)) return 'image'
  return mediaType === 'application/pdf' ? 'pdf' : undefined
}

/** Far too high for a large photograph, which keeps the bytes of all the files in one request bounded. */
export function tokensOfFile({ mediaType, bytes }: ArtifactRef): number {
  return Math.ceil(Math.max(1600, bytes / (kindOf(mediaType) === 'pdf' ? 80 : 200)))
}

export interface Sight {
  accepts: readonly FileKind[]
  /** For the files of one message together. */
  mostTokens: number
}

export function visibleFiles({ artifacts = [] }: Line, { accepts, mostTokens }: Sight): ArtifactRef[] {
  let room = mostTokens
  return artifacts.filter((artifact) => {
    const kind = kindOf(artifact.mediaType)
    if (
      !kind ||
      !accepts.includes(kind) ||
      artifact.bytes > LARGEST_BYTES[kind] ||
      tokensOfFile(artifact) > room
    )
      return false
    room -= tokensOfFile(artifact)
    return true
  })
}
