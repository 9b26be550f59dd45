/**
 * A message is kept with its id before it is sent, and until the transcript shows it. The server takes an id
 * once, so any tab may send it again after any failure.
 */
import { TurnkeepError } from '@turnkeep/client'
import { type QueueMode, withLocalTimezone } from '@turnkeep/contracts'
import { isSignedOut, noticeSignOut } from '../api/cache.ts'
import { client } from '../api/client.ts'
import { t } from '../text/index.ts'
import { describeError } from '../ui/states.tsx'
import { addToDraft, type Draft, type Place } from './draft.ts'
import { forgetFiles, keep, kept, keptUnder, newId, readFile } from './kept.ts'

export interface Outgoing extends Draft, Place {
  id: string
  /** For a message that was written before its conversation began. */
  start?: { thread: string; agent: string | undefined }
  mode: QueueMode | undefined
  /** When its sender last asked for it to be sent. */
  askedAt: number
  /** Its place in the transcript, once it is accepted. */
  seq?: number
  /** Why it is no longer tried. */
  problem?: string
}

const PAUSE_MS = 1000
/** An agent should not act on words that their sender gave up on long ago. */
const PATIENCE_MS = 600_000
const PASSING: readonly string[] = ['unreachable', 'unavailable', 'rate_limited']

const keyOf = ({ owner, id }: Outgoing): string => `outgoing ${owner} ${id}`

const outgoingOf = (owner: string): Outgoing[] =>
  keptUnder<Outgoing>(`outgoing ${owner} `).sort((a, b) => a.askedAt - b.askedAt)

export const outgoingAt = ({ owner, conversationId }: Place): Outgoing[] =>
  outgoingOf(owner).filter((message) => message.conversationId === conversationId)

/** The conversation that a thread became, once a message to it is accepted. */
export const conversationOf = (owner: string, thread: string): string | undefined =>
  outgoingOf(owner).find((message) => message.start?.thread === thread)?.conversationId

function update(message: Outgoing, news: Partial<Outgoing>): void {
  const current = kept<Outgoing>(keyOf(message))
  if (current) keep(keyOf(message), { ...current, ...news })
}

export function forget(message: Outgoing): void {
  keep(keyOf(message), undefined)
  forgetFiles(message.files)
}

async function attempt(message: Outgoing): Promise<void> {
  const { id, text, mode, start, owner } = message
  try {
    const attachments = message.files.length > 0 ? await Promise.all(message.files.map(readFile)) : undefined
    const address = start ?? { conversationId: message.conversationId }
    const { conversationId, seq } = await withLocalTimezone((timezone) =>
      client.messages.send({ ...address, id, text, mode, attachments, timezone }),
    )
    for (const other of outgoingOf(owner))
      if (start && other.start?.thread === start.thread) update(other, { conversationId })
    update(message, { seq })
  } catch (error) {
    if (isSignedOut(error)) throw error
    if (error instanceof TurnkeepError && PASSING.includes(error.code))
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS + (error.retryAfter ?? 0) * 1000))
    else update(message, { problem: describeError(error) })
  }
}

let isSending = false

/** Sends what waits, one at a time so that it arrives in order. */
export async function sendAll(owner: string): Promise<void> {
  if (isSending) return
  isSending = true
  const isOld = ({ askedAt }: Outgoing): boolean => Date.now() - askedAt > PATIENCE_MS
  const next = () => outgoingOf(owner).find(({ seq, problem }) => !seq && !problem)
  for (const message of outgoingOf(owner)) if (message.seq && isOld(message)) forget(message)
  try {
    for (let message = next(); message; message = next()) {
      if (isOld(message)) update(message, { problem: t.chat.gaveUp })
      else await attempt(message)
    }
  } catch (error) {
    noticeSignOut(error)
  }
  isSending = false
}

/** Later than all others, even within one tick of the clock. */
const nextTime = (owner: string): number => Math.max(Date.now(), (outgoingOf(owner).at(-1)?.askedAt ?? 0) + 1)

export function send(
  place: Place,
  draft: Draft,
  { mode, agent }: { mode?: QueueMode; agent?: string },
): void {
  const start = place.conversationId
    ? undefined
    : (outgoingAt(place).find(({ problem }) => !problem)?.start ?? { thread: newId(), agent })
  const message: Outgoing = { ...place, ...draft, id: newId(), start, mode, askedAt: nextTime(place.owner) }
  keep(keyOf(message), message)
  void sendAll(place.owner)
}

export function sendAgain(message: Outgoing): void {
  update(message, { problem: undefined, askedAt: nextTime(message.owner) })
  void sendAll(message.owner)
}

export function takeBack(message: Outgoing): void {
  addToDraft(message, message)
  keep(keyOf(message), undefined)
}
