/** Gathers all that a message's sender sees: its text, what it quotes, the thread before it, and their files. */
import {
  type Attachment,
  type Content,
  type Mark,
  markToPassOn,
  mergeMarks,
  type QuotedMessage,
  type SurfaceMessage,
} from '@turnkeep/contracts'
import { readMarksOfPosts } from '@turnkeep/db'
import { Effect } from 'effect'
import { query, type Store, type StoreError } from '../../core/database/store.ts'
import type { ActiveConfig } from '../../core/node/node.ts'
import { withoutConnectLinks } from '../connections/invitation.ts'
import { callSurface } from '../outbox/delivery-error.ts'
import { fileOfAttachment, startDownloads } from './files.ts'
import type { OpenedSurface } from './opened.ts'
import { chooseQuotes, MAX_EARLIER_MESSAGES, markOfQuoted, missingEarlier, type Quote } from './quoting.ts'

/** For reading the thread, with any wait that the platform asks for. */
const HISTORY_TIMEOUT_MS = 4000

/** What the agent has not read of a message's thread: all of it, or what bots posted after the message with this id. */
export type Unread = 'all' | { botsAfter: string } | undefined

export interface GatheredContent {
  content: Content
  mark: Mark
  /** What was left out, for the sender. */
  problems: string[]
}

type Gathering = Effect.Effect<GatheredContent, StoreError, ActiveConfig | Store>

/** Undefined if the thread could not be read. */
const fetchEarlier = Effect.fnUntraced(function* (
  { name, surface }: OpenedSurface,
  { id, channel, thread }: SurfaceMessage,
  unread: NonNullable<Unread>,
) {
  const after = unread === 'all' ? undefined : unread.botsAfter
  const wanted = { channel, thread, after, before: id, limit: MAX_EARLIER_MESSAGES }
  const endsAt = performance.now() + HISTORY_TIMEOUT_MS
  const remainingMs = (): number => Math.max(Math.round(endsAt - performance.now()), 1)
  const read = Effect.suspend(() => callSurface(remainingMs(), (signal) => surface.history?.(wanted, signal)))
  return yield* read.pipe(
    Effect.catch((error) => {
      const { retryAfterMs = Number.POSITIVE_INFINITY } = error
      return retryAfterMs < remainingMs() ? Effect.delay(read, retryAfterMs + 1) : error
    }),
    Effect.map((messages = []) =>
      messages.filter((each) => each.id !== id && (unread === 'all' || each.bot === 'other')),
    ),
    Effect.catch(({ reason }) =>
      Effect.as(Effect.logWarning('Could not read a thread', { surface: name, channel, reason }), undefined),
    ),
  )
})

/** A file that cannot be downloaded does not fail the message: the sender and the model are told that it is missing. */
const gather = Effect.fnUntraced(function* (
  { ref }: OpenedSurface,
  message: SurfaceMessage,
  quotes: readonly Quote[],
  known: readonly Attachment[] = [],
) {
  const { attachments, add } = yield* startDownloads(known)
  const own = yield* add(message.files ?? [])
  const problems = [...own.problems]
  const quoted = quotes.map((quote) => ({ ...quote.quoted }))
  // The limits may not hold all files, so those that the sender points at come first, and then the newest.
  const byPriority = [...quotes.entries()]
    .reverse()
    .sort(([, a], [, b]) => Number(b.isPointedAt) - Number(a.isPointedAt))
  for (const [index, quote] of byPriority) {
    const { names, problems: missing } = yield* add(quote.files)
    if (quote.isPointedAt) problems.push(...missing)
    const note = [quote.quoted.note, ...missing].filter(Boolean).join(' ') || undefined
    quoted[index] = { ...quote.quoted, files: names.length > 0 ? names : undefined, note }
  }

  // The agent's own post may repeat a web page or a webhook's payload that another conversation had read.
  const postIds = quotes.flatMap(({ ownPostId }) => ownPostId ?? [])
  const inherited = postIds.length > 0 ? yield* query((db) => readMarksOfPosts(db, ref, postIds)) : []
  const text = [withoutConnectLinks(message.text), ...own.problems.map((problem) => `[${problem}]`)]
    .join('\n')
    .trim()
  const content: Content = {
    text: text || (attachments.length + quoted.length > 0 ? '' : '[A message with no text]'),
    ...(attachments.length > 0 && { attachments }),
    ...(quoted.length > 0 && { quoted }),
  }
  const mark = mergeMarks(...inherited.map(markToPassOn), markOfQuoted(quoted))
  return { content, mark, problems: [...new Set(problems)] }
})

export const gatherContent: (opened: OpenedSurface, message: SurfaceMessage, unread: Unread) => Gathering =
  Effect.fnUntraced(function* (opened, message, unread) {
    const earlier = unread ? yield* fetchEarlier(opened, message, unread) : []
    const failure = earlier ? [] : [missingEarlier('The earlier messages of this thread could not be read.')]
    return yield* gather(opened, message, [
      ...failure,
      ...chooseQuotes(opened.issuer, message, earlier ?? []),
    ])
  })

/** The content of a changed message. The thread is not read again, and no file is fetched that `before` has. */
export function gatherChangedContent(
  opened: OpenedSurface,
  message: SurfaceMessage,
  before: Content,
): Gathering {
  const { quoted = [], attachments = [] } = before
  const keep = (each: QuotedMessage): Quote => ({
    quoted: each,
    files: attachments.filter(({ name }) => each.files?.includes(name)).map(fileOfAttachment),
    isPointedAt: false,
  })
  const threadEnd = quoted.findIndex(({ kind, nested }) => kind !== 'earlier' && !nested)
  const thread = quoted.slice(0, threadEnd < 0 ? undefined : threadEnd).map(keep)
  return gather(opened, message, [...thread, ...chooseQuotes(opened.issuer, message, [])], attachments)
}
