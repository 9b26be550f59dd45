/** Chooses the artifacts whose content is sent to a model, and reads them. Of the others it learns the name and why. */
import type { ArtifactRef, FileKind, PromptFile } from '@turnkeep/contracts'
import { Effect } from 'effect'
import { LRUCache } from 'lru-cache'
import { type Fitting, fitImage, MAX_IMAGE_BYTES } from '../documents/images.ts'
import type { TurnHost } from '../host.ts'
import { ownerOf, withThreadShare } from '../pool/pool.ts'
import type { ProjectedMessage } from './blocks.ts'

/** The largest PDF, before base64, that every provider with support for them accepts. */
const MAX_PDF_BYTES = 8_000_000

/** An SVG file is text, which `artifact_read` gives. */
export function kindOf(mediaType: string): FileKind | undefined {
  if (/^image\/(?!svg)/.test(mediaType)) return 'image'
  return mediaType === 'application/pdf' ? 'pdf' : undefined
}

/** An estimate. It grows with the bytes that are sent, so the window also bounds the size of a request. */
export function tokensOfFile({ mediaType, bytes }: ArtifactRef): number {
  const tokens = kindOf(mediaType) === 'pdf' ? bytes / 80 : Math.min(bytes, MAX_IMAGE_BYTES) / 200
  return Math.ceil(Math.max(1600, tokens))
}

export interface ModelCapabilities {
  accepts: readonly FileKind[]
  /** The limit for all the files of one message together. */
  maxFileTokens: number
  /** The ids of files that a provider has refused. */
  refused: readonly string[]
}

/** An image or a PDF of a message. `problem` says why the model is not shown it, in a clause that can follow "because". */
export interface ChosenFile {
  artifact: ArtifactRef
  problem: string | undefined
}

export function chooseFiles(
  { artifacts = [] }: ProjectedMessage,
  { accepts, maxFileTokens, refused }: ModelCapabilities,
): ChosenFile[] {
  let room = maxFileTokens
  function problemOf(artifact: ArtifactRef, kind: FileKind): string | undefined {
    if (!accepts.includes(kind)) return `this agent’s model takes no ${kind === 'pdf' ? 'PDFs' : 'images'}`
    if (refused.includes(artifact.id)) return 'the model’s provider refused a request that held it'
    if (kind === 'pdf' && artifact.bytes > MAX_PDF_BYTES) return `it is larger than ${MAX_PDF_BYTES / 1e6} MB`
    if (tokensOfFile(artifact) > room) return 'the model has no room for it in one message'
    room -= tokensOfFile(artifact)
    return undefined
  }
  return artifacts.flatMap((artifact) => {
    const kind = kindOf(artifact.mediaType)
    return kind ? { artifact, problem: problemOf(artifact, kind) } : []
  })
}

export function visibleFiles(line: ProjectedMessage, capabilities: ModelCapabilities): ArtifactRef[] {
  return chooseFiles(line, capabilities).flatMap(({ artifact, problem }) => (problem ? [] : artifact))
}

/** By artifact, since every later step sends the image again. */
const fittedImages = new LRUCache<string, Fitting>({
  ttl: 300_000,
  ttlAutopurge: true,
  maxSize: 32_000_000,
  sizeCalculation: (fitting) => ('data' in fitting ? fitting.data.length : 1000),
})

/** The file as it is sent, or why it cannot be. */
export const readFile = Effect.fnUntraced(function* (
  host: Pick<TurnHost, 'turn' | 'readArtifact'>,
  { id, name, mediaType }: ArtifactRef,
): Effect.fn.Return<PromptFile | { problem: string }> {
  const data = yield* host.readArtifact(id)
  if (data.length === 0) return { problem: 'it is empty' }
  if (kindOf(mediaType) === 'pdf') return { name, mediaType, data }
  const fitting =
    fittedImages.get(id) ??
    (yield* Effect.promise((signal) => withThreadShare(ownerOf(host.turn), signal, () => fitImage(data))))
  fittedImages.set(id, fitting)
  return 'problem' in fitting ? fitting : { name, ...fitting }
})

export const describeUnshown = ({ artifact, problem }: ChosenFile): string =>
  `${JSON.stringify(artifact.name)} is not shown to the model, because ${problem}.`
