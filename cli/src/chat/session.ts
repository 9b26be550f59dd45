/** One conversation of a chat: it sends, follows, and knows whether a turn is still at work. */
import { EventEmitter, once } from 'node:events'
import type { FollowUpdate, Receipt } from '@turnkeep/client'
import { describePrincipal, principalId, type TranscriptEvent } from '@turnkeep/contracts'
import type { Remote } from '../remote/connect.ts'
import { readTranscript } from '../remote/pages.ts'
import { type Cast, type Line, lineOf, linesOf, toolActivity } from '../terminal/events.ts'
import type { Desk } from './attendant.ts'
import type { Place } from './place.ts'
import { watchStrays } from './strays.ts'
import { createWaits } from './waits.ts'

export interface Session {
  /** Starts to follow a conversation that exists already, after showing so many of its last lines. */
  resume(historyLines: number): Promise<void>
  /** Resolves when the message has been answered, or cannot be until someone else acts. */
  say(text: string): Promise<void>
  /** Sends what may be a command of the gateway's, and resolves once whatever it did at once has been shown. */
  command(text: string): Promise<void>
  cancel(): Promise<void>
  isBusy(): boolean
  /** Whether the next message would answer a question. */
  owesAnswer(): boolean
  untilIdle(): Promise<void>
  close(): void
}

export interface Listener extends Pick<Desk, 'view' | 'ask' | 'obey'> {
  /** Called after each update has been shown, and whenever the session may have become idle. */
  changed(update?: FollowUpdate): void
  /** The conversation cannot be followed any longer. */
  lost(error: unknown): void
}

const HISTORY_EVENTS = 200
const RESEND_FOR_MS = 300_000
const ENDS_TURN: readonly string[] = ['turn.completed', 'turn.failed', 'turn.cancelled', 'turn.merged']
/** These are shown when the person is asked, so that each stands right above its prompt. */
const ATTENDED: readonly string[] = ['approval.requested', 'question.asked']
const note = (text: string): Line => ({ note: text, style: 'dim' })

/** An approval or a question that is still open is shown later, with its prompt. */
function withoutOpenNeeds(events: TranscriptEvent[]): TranscriptEvent[] {
  const closed = new Set(
    events.flatMap(({ type, data }) => {
      if (type === 'approval.closed') return data.approvalId
      return type === 'action.ended' ? data.actionId : []
    }),
  )
  return events.filter(({ type, data }) => {
    if (type === 'approval.requested') return closed.has(data.approvalId)
    return type !== 'question.asked' || closed.has(data.actionId)
  })
}

export function createSession(
  remote: Remote,
  place: Place,
  { view, ask, obey, changed, lost }: Listener,
): Session {
  const { client, me } = remote
  const cast: Cast = {
    agent: place.agent,
    nameOf: (sender) =>
      principalId(sender) === principalId(me.principal) ? 'you' : describePrincipal(sender),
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

  function report(update?: FollowUpdate): void {
    changed(update)
    progress.emit('update')
  }
  const desk: Desk = { remote, view, agent: place.agent, ask, obey, send }
  const waits = createWaits(desk, report, lost)
  const showStrays = watchStrays(view, openTurns)

  function setOffline(now: boolean): void {
    if (now !== offline) view.line(note(now ? 'Lost the server. Reconnecting…' : 'Reconnected.'))
    offline = now
  }

  function showEvent(event: TranscriptEvent): void {
    cursor = event.seq
    if (event.turnId && ENDS_TURN.includes(event.type)) openTurns.delete(event.turnId)
    else if (event.turnId && ['message.user', 'turn.started'].includes(event.type))
      openTurns.add(event.turnId)
    if (event.type === 'conversation.handoff') {
      cast.agent = event.data.to
      desk.agent = event.data.to
    }
    waits.observe(event)
    if (event.type === 'action.started') view.passing(toolActivity(event.data.tool, 'running…'))
    const line = ATTENDED.includes(event.type) ? undefined : lineOf(event, cast)
    if (event.type === 'message.user' && event.data.text === typed) typed = undefined
    else if (line) view.line(line)
    showStrays(event)
  }

  async function follow(conversationId: string, after: number): Promise<void> {
    following = true
    cursor = after
    for await (const update of client.follow(conversationId, { after, signal, retryFor: RESEND_FOR_MS })) {
      if (update.kind === 'event') showEvent(update.event)
      else if (update.kind === 'draft') view.draft(cast.agent, update.text)
      else if (update.kind === 'discard') view.discard()
      else setOffline(update.kind === 'disconnected')
      report(update)
    }
  }

  const startFollowing = (id: string, after: number): unknown =>
    follow(id, after).catch((error) => signal.aborted || lost(error))

  /** While others decide, a person gets the prompt back. A pipe's next line waits for the reply. */
  function isBusy(): boolean {
    const isParked = waits.state() === (ask ? 'elsewhere' : 'piped')
    return cursor < lastSent || (openTurns.size > 0 && !isParked)
  }

  async function send(text: string): Promise<Receipt> {
    typed = text
    const onRetry = ({ code }: { code: string }): unknown => code === 'rate_limited' || setOffline(true)
    // A conversation may have been handed to another agent since it was found.
    const address = 'conversationId' in place ? { conversationId: place.conversationId } : place
    const request = client.messages.send({ ...address, text }, { signal, retryFor: RESEND_FOR_MS, onRetry })
    sending = request
    const receipt = await request.catch((error: unknown) => {
      sending = undefined
      throw error
    })
    lastSent = receipt.seq
    if (!following) startFollowing(receipt.conversationId, receipt.seq - 1)
    return receipt
  }

  async function untilIdle(): Promise<void> {
    while (isBusy()) await once(progress, 'update', { signal })
  }

  return {
    isBusy,
    untilIdle,
    owesAnswer: () => waits.state() === 'piped',
    close() {
      waits.close()
      closing.abort()
    },
    async resume(historyLines) {
      if (!('conversationId' in place)) return
      const { id, lastSeq, openTurns: turns } = await client.conversations.get({ id: place.conversationId })
      if (historyLines > 0) {
        const events = await readTranscript(client, id, Math.max(0, lastSeq - HISTORY_EVENTS))
        const past = withoutOpenNeeds(events.filter((event) => event.seq <= lastSeq))
        for (const line of linesOf(past, cast).slice(-historyLines)) view.line(line)
      }
      for (const turn of turns) {
        openTurns.add(turn.id)
        if (turn.waitingFor) waits.park(turn.id, turn.waitingFor)
      }
      startFollowing(id, lastSeq)
    },
    async say(text) {
      if (waits.state() === 'piped') waits.close()
      await send(text)
      await untilIdle()
      sending = undefined
    },
    async command(text) {
      const { conversationId: id } = await send(text)
      const { lastSeq } = await client.conversations.get({ id }, { signal, retryFor: RESEND_FOR_MS })
      while (cursor < lastSeq) await once(progress, 'update', { signal })
      sending = undefined
    },
    async cancel() {
      const sent = await sending
      // One's own turn comes first. If another has taken its message in, that one is at work on it.
      const id = sent && (cursor < sent.seq || openTurns.has(sent.turnId)) ? sent.turnId : [...openTurns][0]
      if (id) await client.turns.cancel({ id }, { signal })
    },
  }
}
