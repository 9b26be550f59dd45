/**
 * Reads the history of a channel or thread: for context, for catching up, and to find a post that may already exist.
 */
import type { HistoryQuery, Place, Post, PostReceipt, SurfaceMessage } from '@turnkeep/contracts'
import { z } from 'zod'
import type { Api } from './api.ts'
import { ignoring } from './errors.ts'
import { fileMark } from './files.ts'
import { incomingMessage, isOwn, type Reader, SlackMessage, timeOf } from './messages.ts'
import { streamText } from './stream-text.ts'

/** Fewer than the calls that `Api` allows in a minute, so that a read can finish. */
const MAX_PAGES = 25
/** How far Slack's clock may be behind the database's. */
const MAX_CLOCK_SKEW_MS = 300_000

const Page = z.object({
  messages: z.array(SlackMessage).default([]),
  response_metadata: z.object({ next_cursor: z.string().nullish() }),
})

/** A thread's pages come oldest first, and a channel's newest first. */
async function* pages(
  api: Api,
  { channel, thread }: Place,
  range: { oldest?: string | undefined; latest?: string | undefined },
  signal: AbortSignal,
): AsyncGenerator<SlackMessage[]> {
  const method = thread ? 'conversations.replies' : 'conversations.history'
  const args = { channel, ts: thread, ...range, limit: 999, include_all_metadata: true }
  let cursor: string | undefined
  for (let count = 0; count < MAX_PAGES; count++) {
    const page = await api.read(Page, method, { ...args, cursor }, signal).catch(ignoring('thread_not_found'))
    if (!page) return
    yield page.messages
    cursor = page.response_metadata.next_cursor ?? undefined
    if (!cursor) return
  }
  throw new Error(`${method} has more than ${MAX_PAGES} pages for ${channel}.`)
}

/** A double can tell Slack's microsecond timestamps apart until the year 2242. */
const order = (ts: string): number => Number(ts)

export async function readHistory(
  reader: Reader,
  query: HistoryQuery,
  signal: AbortSignal,
): Promise<SurfaceMessage[]> {
  const { channel, thread, after, since, before: latest, limit } = query
  const oldest = after ?? (since && (since.getTime() / 1000).toFixed(6))
  // Slack puts a thread's first message on every page, whatever the range.
  const isInRange = ({ ts }: SlackMessage): boolean =>
    (!oldest || order(ts) > order(oldest)) && (!latest || order(ts) < order(latest))
  const found = new Map<string, SurfaceMessage>()
  for await (const page of pages(reader.api, query, { oldest, latest }, signal)) {
    for (const raw of page.filter(isInRange)) {
      const message = incomingMessage(reader, raw, { channel })
      if (message) found.set(message.id, message)
    }
    if (!thread && found.size >= limit) break
  }
  const newest = [...found.values()].sort((a, b) => order(a.id) - order(b.id)).slice(-limit)
  const first = thread === undefined ? undefined : found.get(thread)
  return first && limit > 1 ? newest.with(0, first) : newest
}

export async function findPost(
  api: Api,
  place: Place,
  { key, text, file, draft, createdAt }: Post,
  signal: AbortSignal,
): Promise<PostReceipt | undefined> {
  const self = await api.self()
  const isEarlier = ({ ts }: SlackMessage): boolean =>
    timeOf(ts).getTime() < createdAt.getTime() - MAX_CLOCK_SKEW_MS
  // A stream gets its metadata only when it ends, so a stream that a dead process began has none.
  const isStream = (message: SlackMessage): boolean =>
    !message.metadata &&
    (message.streaming_state ? !isEarlier(message) : message.text !== '' && message.text === streamText(text))
  let stream: SlackMessage | undefined
  for await (const page of pages(api, place, {}, signal)) {
    const own = page.filter((message) => isOwn(message, self))
    const id = file
      ? own.flatMap(({ files = [] }) => files).find(({ title }) => title.endsWith(fileMark(key)))?.id
      : own.find(({ metadata }) => metadata?.event_payload?.key === key)?.ts
    if (id !== undefined) return { id }
    if (!place.thread && page.some(isEarlier)) break
    if (draft && place.thread && api.config.streaming) stream = own.findLast(isStream) ?? stream
  }
  return stream && { id: stream.ts }
}
