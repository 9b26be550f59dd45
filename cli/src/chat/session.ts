/** One conversation of a chat: it sends, follows, and knows whether a turn is still at work. */
import { EventEmitter, once } from 'node:events'
import type { Receipt, Update } from '@turnkeep/client'
import { principalId, type TranscriptEvent } from '@turnkeep/contracts'
import type { Remote } from '../remote/connect.ts'
import { readTranscript } from '../remote/pages.ts'
import { type Cast, type Line, lineOf, linesOf, principalName } from '../terminal/events.ts'
import type { Place } from './place.ts'
import type { View } from './view.ts'

export interface Session {
  /** Starts to follow a conversation that exists already, after showing so many of its last lines. */
  resume(historyLines: number): Promise<void>
  /** Resolves when the message has been answered. */
  say(text: string): Promise<void>
  cancel(): Promise<void>
  isBusy(): boolean
  untilIdle(): Promise<void>
  close(): void
}

export interface Listener {
  view: View
  /** Called after each update has been shown. */
  changed(update: Update): void
  /** The conversation cannot be followed any longer. */
  lost(error: unknown): void
}

const HISTORY_EVENTS = 200
const RESEND_FOR_MS = 300_000
const ENDS_TURN: readonly string[] = ['turn.completed', 'turn.failed', 'turn.cancelled', 'turn.merged']
const note = (text: string): Line => ({ note: text, style: 'dim' })

export function createSession(
  { client, me }: Remote,
  place: Place,
  { view, changed, lost }: Listener,
): Session {
  const { agent } = place
  const cast: Cast = {
    agent,
    nameOf: (sender) => (principalId(sender) === principalId(me.principal) ? 'you' : principalName(sender)),
  }
  const closing = new AbortController()
  const { signal } = closing
  const progress = new EventEmitter()
  const openTurns = new Set<string>()
  let following = false
  let offline = false
  let cursor = 0
  let lastSent = 0
  /** The message that is on the screen already, as it was typed. */
  let typed: string | undefined
  let sending: Promise<Receipt> | undefined

  function setOffline(now: boolean): void {
    if (now !== offline) view.line(note(now ? 'Lost the server. Reconnecting…' : 'Reconnected.'))
    offline = now
  }

  function showEvent(event: TranscriptEvent): void {
    cursor = event.seq
    if (event.turnId && ENDS_TURN.includes(event.type)) openTurns.delete(event.turnId)
    else if (event.turnId && ['message.user', 'turn.started'].includes(event.type))
      openTurns.add(event.turnId)
    const line = lineOf(event, cast)
    if (event.type === 'message.user' && event.data.text === typed) typed = undefined
    else if (line) view.line(line)
  }

  async function follow(conversationId: string, after: number): Promise<void> {
    following = true
    cursor = after
    for await (const update of client.follow(conversationId, { after, signal, retryFor: RESEND_FOR_MS })) {
      if (update.kind === 'event') showEvent(update.event)
      else if (update.kind === 'draft') view.draft(agent, update.text)
      else if (update.kind === 'discard') view.discard()
      else setOffline(update.kind === 'disconnected')
      changed(update)
      progress.emit('update')
    }
  }

  const startFollowing = (id: string, after: number): unknown =>
    follow(id, after).catch((error) => signal.aborted || lost(error))
  const isBusy = (): boolean => cursor < lastSent || openTurns.size > 0

  async function untilIdle(): Promise<void> {
    while (isBusy()) await once(progress, 'update', { signal })
  }

  return {
    isBusy,
    untilIdle,
    close: () => closing.abort(),
    async resume(historyLines) {
      if (!('conversationId' in place)) return
      const { id, lastSeq, openTurns: turns } = await client.conversations.get({ id: place.conversationId })
      if (historyLines > 0) {
        const events = await readTranscript(client, id, Math.max(0, lastSeq - HISTORY_EVENTS))
        const past = events.filter((event) => event.seq <= lastSeq)
        for (const line of linesOf(past, cast).slice(-historyLines)) view.line(line)
      }
      for (const turn of turns) openTurns.add(turn.id)
      startFollowing(id, lastSeq)
    },
    async say(text) {
      typed = text
      const onRetry = ({ code }: { code: string }): unknown => code === 'rate_limited' || setOffline(true)
      const request = client.messages.send({ ...place, text }, { signal, retryFor: RESEND_FOR_MS, onRetry })
      sending = request
      try {
        const { conversationId, seq } = await request
        lastSent = seq
        if (!following) startFollowing(conversationId, seq - 1)
        await untilIdle()
      } finally {
        sending = undefined
      }
    },
    async cancel() {
      const sent = await sending
      // One's own turn comes first. If another has taken its message in, that one is at work on it.
      const id = sent && (cursor < sent.seq || openTurns.has(sent.turnId)) ? sent.turnId : [...openTurns][0]
      if (id) await client.turns.cancel({ id }, { signal })
    },
  }
}
