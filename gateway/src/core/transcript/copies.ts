/**
 * Decides which memories and passages a conversation must withhold, and lets a tool that quotes the transcript do the
 * same as prompts do. `runtime/src/context/withholding.ts` says what withholding is.
 */
import type { Copy, TranscriptEvent } from '@turnkeep/contracts'
import {
  type CopyCheck,
  findUnreadableItems,
  type Ref,
  readCopyEventsAround,
  type Sql,
  type UnreadableItem,
} from '@turnkeep/db'
import {
  COPY_FORMAT,
  copiesIn,
  copiesQuotedIn,
  quoteFinder,
  type Range,
  replaceRanges,
  SEARCH_TOOLS,
  THE_SUMMARY,
  WITHHELD,
} from '@turnkeep/runtime'
import type { LockedConversation } from '../turns/locked-conversation.ts'

/** The agent that is to read a conversation, and its collections of knowledge. */
export interface ReadingAgent {
  name: string
  collections: readonly string[]
}

/** One statement. Without `reader`, it finds only the items that are gone. */
export function checkCopies(
  db: Sql,
  conversation: Ref,
  reader: ReadingAgent | undefined,
  events: readonly TranscriptEvent[],
  { after, checkpointSeq }: Partial<Pick<CopyCheck, 'after' | 'checkpointSeq'>> = {},
): Promise<UnreadableItem[]> {
  const ids = copiesIn(events).map(({ id }) => id)
  const { name: agent, collections } = reader ?? {}
  return findUnreadableItems(db, conversation, {
    ...COPY_FORMAT,
    ids,
    after,
    checkpointSeq,
    agent,
    collections,
  })
}

/** The ids to withhold from `events`, sorted. */
export function idsToWithhold(
  events: readonly TranscriptEvent[],
  unreadable: readonly UnreadableItem[],
): string[] {
  if (unreadable.length === 0) return []
  const isGoneById = new Map(unreadable.map(({ id, isGone }) => [id, isGone]))
  // A child was asked in order to report what its own agent may read.
  const ids = copiesIn(events).flatMap(({ id, isReported }) =>
    (isReported ? isGoneById.get(id) : isGoneById.has(id)) ? [id] : [],
  )
  // Documents are replaced all the time, and that is no reason to lose a summary.
  const isSummaryWithheld = unreadable.some(
    ({ isGone, summarisedTool: tool }) => tool !== null && !(isGone && SEARCH_TOOLS.get(tool) === 'passage'),
  )
  return [...new Set(isSummaryWithheld ? [...ids, THE_SUMMARY] : ids)].sort()
}

const LARGEST_SEQ = 2 ** 31 - 1

/** The copies that the event `seq` may quote. */
export async function readCopiesAround(db: Sql, conversation: Ref, seq: number): Promise<Copy[]> {
  return copiesIn(await readCopyEventsAround(db, conversation, seq, COPY_FORMAT.tools))
}

/** The copies that the conversation's latest reply may quote. */
export function readLatestCopies(db: Sql, conversation: Ref): Promise<Copy[]> {
  return readCopiesAround(db, conversation, LARGEST_SEQ)
}

export interface Quotable {
  /** Finds what must be withheld from the event's text. */
  findWithheld: (text: string) => Range[]
  /** What else the event may quote. Pass it to `recordQuotes`. */
  readable: Copy[]
}

/** For a tool that is about to give the model the text of the earlier event `seq`. `isDelayed` is from `mayBeDelayed`. */
export async function readQuotable(
  db: Sql,
  conversation: Ref,
  reader: ReadingAgent,
  seq: number,
  { isDelayed = false } = {},
): Promise<Quotable> {
  const events = await readCopyEventsAround(db, conversation, seq, COPY_FORMAT.tools)
  const copies = copiesIn(events)
  const unreadable = copies.length > 0 ? await checkCopies(db, conversation, reader, events) : []
  const withheld = new Set(idsToWithhold(events, unreadable))
  const readable = copies.filter(({ id }) => !withheld.has(id))
  // What was withheld already when the event was written is not what it quotes.
  const before = events
    .filter((event) => event.type === 'context.withheld')
    .findLast((event) => event.seq < seq)
  if (!isDelayed) for (const id of before?.data.ids ?? []) withheld.delete(id)
  const quotable = copies.filter(({ id }) => withheld.has(id))
  return { findWithheld: quoteFinder(quotable, readable), readable }
}

/** An excerpt may begin or end within a quote, so this much more on each side is searched too. */
const QUOTE_MARGIN_CHARS = 500

/** The part of `text` from `start` to `end`, with a marker in place of each withheld quote. */
export function excerptWithout(
  text: string,
  [start, end]: Range,
  findWithheld: Quotable['findWithheld'],
): string {
  const from = Math.max(0, start - QUOTE_MARGIN_CHARS)
  const searched = text.slice(from, end + QUOTE_MARGIN_CHARS)
  return replaceRanges(searched, findWithheld(searched), WITHHELD, [start - from, end - from])
}

/** Records copies that are not in the history, so that their quotes in it can be withheld later. */
export function recordCopies({ append }: LockedConversation, turnId: string, copies: Copy[]): void {
  if (copies.length > 0) append({ type: 'context.quoted', turnId, data: { copies } })
}

/** Records those of `copies` that `text` quotes, when `text` is about to enter the history. */
export function recordQuotes(
  conversation: LockedConversation,
  turnId: string,
  text: string,
  copies: Copy[],
): void {
  recordCopies(conversation, turnId, copiesQuotedIn([text], copies))
}
