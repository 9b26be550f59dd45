/** Fetches a message's files and the earlier messages of its thread, within limits on size and time. */
import { Attachment, type Content, type IncomingFile, quote, type SurfaceMessage } from '@turnkeep/contracts'
import { redact, truncate } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { ActiveConfig } from '../../core/node/node.ts'
import { callSurface } from '../outbox/delivery-error.ts'
import type { OpenedSurface } from './opened.ts'
import { cleanName } from './senders.ts'

const MAX_FILES = 10
/** The time for all of a message's downloads. It is less than the time that a message waits for the one before it. */
const FILES_TIMEOUT_MS = 10_000
const HISTORY_TIMEOUT_MS = 3000
const HISTORY_LIMITS = { messages: 50, characters: 8000, each: 2000 }

async function download(
  file: IncomingFile,
  remaining: { bytes: number },
  signal: AbortSignal,
): Promise<Attachment> {
  const tooLarge = new Error('It is past the limit for a message’s files.')
  if ((file.bytes ?? 0) > remaining.bytes) throw tooLarge
  const response = await file.fetch(signal)
  if (!response.ok) {
    await response.body?.cancel()
    throw new Error(`Its server answered ${response.status}.`)
  }
  const chunks: Uint8Array[] = []
  let bytes = 0
  for await (const chunk of response.body ?? []) {
    bytes += chunk.length
    if (bytes > remaining.bytes) throw tooLarge
    chunks.push(chunk)
  }
  remaining.bytes -= bytes
  const mediaType = Attachment.shape.mediaType.catch('application/octet-stream').parse(file.mediaType)
  return {
    name: truncate(file.name, 255) || 'file',
    mediaType,
    data: Buffer.concat(chunks).toString('base64'),
  }
}

const fetchFiles = Effect.fnUntraced(function* (files: readonly IncomingFile[]) {
  const { config, secrets } = yield* ActiveConfig
  const remaining = { bytes: config.limits.attachmentBytes }
  const endsAt = performance.now() + FILES_TIMEOUT_MS
  const attachments: Attachment[] = []
  const problems: string[] = []
  for (const file of files.slice(0, MAX_FILES)) {
    yield* callSurface(Math.max(Math.round(endsAt - performance.now()), 1), (signal) =>
      download(file, remaining, signal),
    ).pipe(
      Effect.match({
        onSuccess: (attachment) => attachments.push(attachment),
        onFailure: ({ reason }) =>
          problems.push(`The file ${quote(file.name)} was left out. ${redact(reason, secrets)}`),
      }),
    )
  }
  if (files.length > MAX_FILES) problems.push(`Only the first ${MAX_FILES} files were taken.`)
  return { attachments, problems }
})

/**
 * Quotes the newest messages that fit. Even the agent's own are quoted inside a user message, as they are not in this
 * conversation's transcript.
 */
function quoteEarlier(messages: readonly SurfaceMessage[]): NonNullable<Content['history']> {
  let remaining = HISTORY_LIMITS.characters
  const lines = messages
    .filter(({ text }) => text.trim() !== '')
    .map(({ sender, bot, text }) => {
      const name = bot === 'self' ? 'you' : JSON.stringify(cleanName(sender.name) ?? sender.id)
      return `${bot === 'other' ? `The bot ${name}` : name}: ${JSON.stringify(truncate(text, HISTORY_LIMITS.each))}`
    })
    .reverse()
    .filter((line) => {
      remaining -= line.length
      return remaining >= 0
    })
  return lines.length > 0
    ? [{ role: 'user', text: ['[Earlier in this thread]', ...lines.reverse()].join('\n') }]
    : []
}

const fetchEarlier = Effect.fnUntraced(function* (
  { name, surface }: OpenedSurface,
  { id, channel, thread }: SurfaceMessage,
) {
  const wanted = { channel, thread, before: id, limit: HISTORY_LIMITS.messages }
  return yield* callSurface(HISTORY_TIMEOUT_MS, (signal) => surface.history?.(wanted, signal)).pipe(
    Effect.map((messages = []) => quoteEarlier(messages.filter((message) => message.id !== id))),
    Effect.catch(({ reason }) =>
      Effect.as(Effect.logWarning('Could not read a thread', { surface: name, channel, reason }), [
        { role: 'user', text: '[The earlier messages of this thread could not be read.]' },
      ]),
    ),
  )
})

/**
 * A file that cannot be downloaded does not fail the message: the sender and the model are told that it is missing.
 */
export const contentOf: (
  opened: OpenedSurface,
  message: SurfaceMessage,
  withEarlier: boolean,
) => Effect.Effect<{ content: Content; problems: string[] }, never, ActiveConfig> = Effect.fnUntraced(
  function* (opened, message, withEarlier) {
    const { attachments, problems } = yield* fetchFiles(message.files ?? [])
    const history = withEarlier ? yield* fetchEarlier(opened, message) : []
    const text = [message.text, ...problems.map((problem) => `[${problem}]`)].join('\n').trim()
    const content = {
      text: text || (attachments.length > 0 ? '' : '[A message with no text]'),
      ...(attachments.length > 0 && { attachments }),
      ...(history.length > 0 && { history }),
    }
    return { content, problems }
  },
)
