/** Downloads a message's files, within limits on their number, size and time. */
import { Attachment, type IncomingFile, quote } from '@turnkeep/contracts'
import { redact, truncate } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { ActiveConfig } from '../../core/node/node.ts'
import { callSurface } from '../outbox/delivery-error.ts'

const MAX_FILES = 10
const MAX_NAME_CHARS = 240
/** The time for all of a message's downloads. It is less than the time that a message waits for the one before it. */
const FILES_TIMEOUT_MS = 10_000

export function fileInMemory(name: string, mediaType: string, data: Buffer): IncomingFile {
  return { name, mediaType, bytes: data.length, fetch: async () => new Response(new Uint8Array(data)) }
}

export const fileOfAttachment = ({ name, mediaType, data }: Attachment): IncomingFile =>
  fileInMemory(name, mediaType, Buffer.from(data, 'base64'))

async function download(file: IncomingFile, maxBytes: number, signal: AbortSignal): Promise<Buffer> {
  const tooLarge = new Error('It is past the limit for a message’s files.')
  if ((file.bytes ?? 0) > maxBytes) throw tooLarge
  const response = await file.fetch(signal)
  if (!response.ok) {
    await response.body?.cancel()
    throw new Error(`Its server answered ${response.status}.`)
  }
  const chunks: Uint8Array[] = []
  let bytes = 0
  for await (const chunk of response.body ?? []) {
    bytes += chunk.length
    if (bytes > maxBytes) throw tooLarge
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}

/** Every pasted picture is called "image.png", and a quoted message names its files. So the second is "image (2).png". */
function uniqueName(given: string, taken: readonly Attachment[]): string {
  const plain = truncate(given, MAX_NAME_CHARS) || 'file'
  let name = plain
  for (let count = 2; taken.some((other) => other.name === name); count++)
    name = plain.replace(/(\.\w+)?$/, ` (${count})$1`)
  return name
}

export interface Downloads {
  /** All that were fetched so far. */
  attachments: Attachment[]
  /** Gives the names of the files that it could add, and a sentence on each that it could not. */
  add(files: readonly IncomingFile[]): Effect.Effect<{ names: string[]; problems: string[] }>
}

/** `known` are the files of the message before an edit. One of the same name and size is not fetched again. */
export const startDownloads: (known: readonly Attachment[]) => Effect.Effect<Downloads, never, ActiveConfig> =
  Effect.fnUntraced(function* (known) {
    const { config, secrets } = yield* ActiveConfig
    const endsAt = performance.now() + FILES_TIMEOUT_MS
    const knownFiles = known.map(fileOfAttachment)
    const attachments: Attachment[] = []
    let remainingBytes = config.limits.attachmentBytes
    let remainingFiles = MAX_FILES

    const addOne = Effect.fnUntraced(function* (given: IncomingFile) {
      const name = uniqueName(given.name, attachments)
      const file = knownFiles.find((each) => each.name === name && each.bytes === given.bytes) ?? given
      const data = yield* callSurface(Math.max(Math.round(endsAt - performance.now()), 1), (signal) =>
        download(file, remainingBytes, signal),
      )
      remainingBytes -= data.length
      const mediaType = Attachment.shape.mediaType.catch('application/octet-stream').parse(file.mediaType)
      attachments.push({ name, mediaType, data: data.toString('base64') })
      return name
    })

    const add = Effect.fnUntraced(function* (files: readonly IncomingFile[]) {
      const [names, problems]: [string[], string[]] = [[], []]
      const tried = files.slice(0, remainingFiles)
      remainingFiles -= tried.length
      for (const file of tried) {
        yield* Effect.match(addOne(file), {
          onSuccess: (name) => names.push(name),
          onFailure: ({ reason }) =>
            problems.push(`The file ${quote(file.name)} was left out. ${redact(reason, secrets)}`),
        })
      }
      if (tried.length < files.length) problems.push(`Only the first ${MAX_FILES} files were taken.`)
      return { names, problems }
    })

    return { attachments, add }
  })
