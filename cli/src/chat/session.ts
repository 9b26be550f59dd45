/** A chat's conversation: sends messages, shows events, and tracks whether a turn is still at work. */
import { EventEmitter, once } from 'node:events'
import type { FollowUpdate, Receipt } from '@turnkeep/client'
import { describePrincipal, principalId, type TranscriptEvent, withLocalTimezone } from '@turnkeep/contracts'
import type { Remote } from '../remote/connect.ts'
import { readTranscript } from '../remote/pages.ts'
import { type Line, lineOf, linesOf, type SpeakerNames, toolActivity } from '../terminal/events.ts'
import { watchChildNeeds } from './child-needs.ts'
import type { PromptContext } from './prompts.ts'
import type { ChatTarget } from './target.ts'
import { createWaits } from './waits.ts'

export interface Session {
  /** Starts to follow an existing conversation, after showing its last `historyLines` lines. */
  resume(historyLines: number): Promise<void>
  /** Resolves when the message has been answered, or cannot be until someone else acts. */
  say(text: string): Promise<void>
  /** Sends what may be a gateway command, and resolves once its immediate effects have been shown. */
  command(text: string): Promise<void>
  cancel(): Promise<void>
  isBusy(): boolean
  /** Whether the next message would answer a question. */
  owesAnswer(): boolean
  untilIdle(): Promise<void>
  close(): void
}

export interface SessionListener extends Pick<PromptContext, 'view' | 'ask' | 'runIfCommand'> {
  /** Called after each update has been shown, and whenever the session may have become idle. */
  onChange(update?: FollowUpdate): void
  /** Called when the conversation can no longer be followed. */
  onLost(error: unknown): void
}

const HISTORY_EVENTS = 200
const RESEND_FOR_MS = 300_000
const TURN_END_EVENTS: readonly string[] = ['turn.completed', 'turn.failed', 'turn.cancelled', 'turn.merged']
/** These events are shown together with their prompt, so that each is directly above it. */
const PROMPTED_EVENTS: readonly string[] = ['approval.requested', 'connection.requested', 'question.asked']
const note = (text: string): Line => ({ note: text, style: 'dim' })

/** An approval, a request to connect or a question that is still open is shown later, with its prompt. */
function withoutOpenNeeds(events: TranscriptEvent[]): TranscriptEvent[] {
  const closed = new Set(
    events.flatMap(({ type, data }) => {
      if (type === 'approval.closed') return data.approvalId
      return type === 'action.ended' || type === 'connection.closed' ? data.actionId : []
    }),
  )
  return events.filter(({ type, data }) => {
    if (type === 'approval.requested') return closed.has(data.approvalId)
    return (type !== 'question.asked' && type !== 'connection.requested') || closed.has(data.actionId)
  })
}

export function createSession(
  remote: Remote,
  target: ChatTarget,
  { view, ask, runIfCommand, onChange, onLost }: SessionListener,
): Session {
  const { client, me } = remote
  const names: SpeakerNames = {
    agent: target.agent,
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
  /** The message that was just typed. It is already on the screen, so its event is not shown. */
  let typed: string | undefined
  let sending: Promise<Receipt> | undefined

  function report(update?: FollowUpdate): void {
    onChange(update)
    progress.emit('update')
  }
  const promptContext: PromptContext = { remote, view, agent: target.agent, ask, runIfCommand, send }
  const waits = createWaits(promptContext, report, onLost)
  const showChildNeeds = watchChildNeeds(view, openTurns)

  function setOffline(now: boolean): void {
    if (now !== offline) view.line(note(now ? 'Lost the server. Reconnecting…' : 'Reconnected.'))
    offline = now
  }

  function showEvent(event: TranscriptEvent): void {
    cursor = event.seq
    if (event.turnId && TURN_END_EVENTS.includes(event.type)) openTurns.delete(event.turnId)
    else if (event.turnId && ['message.user', 'turn.started'].includes(event.type))
      openTurns.add(event.turnId)
    if (event.type === 'conversation.handoff') {
      names.agent = event.data.to
      promptContext.agent = event.data.to
    }
    waits.observe(event)
    if (event.type === 'action.started') view.status(toolActivity(event.data.tool, 'running…'))
    const line = PROMPTED_EVENTS.includes(event.type) ? undefined : lineOf(event, names)
    if (event.type === 'message.user' && event.data.text === typed) typed = undefined
    else if (line) view.line(line)
    showChildNeeds(event)
  }

  async function follow(conversationId: string, after: number): Promise<void> {
    following = true
    cursor = after
    for await (const update of client.follow(conversationId, { after, signal, retryFor: RESEND_FOR_MS })) {
      if (update.kind === 'event') showEvent(update.event)
      else if (update.kind === 'draft') view.draft(names.agent, update.text)
      else if (update.kind === 'discard') view.discard()
      else setOffline(update.kind === 'disconnected')
      report(update)
    }
  }

  const startFollowing = (id: string, after: number): unknown =>
    follow(id, after).catch((error) => signal.aborted || onLost(error))

  /** While someone else has to decide, a person gets the prompt back. Piped input waits for the reply. */
  function isBusy(): boolean {
    const isParked = waits.state() === (ask ? 'elsewhere' : 'piped')
    return cursor < lastSent || (openTurns.size > 0 && !isParked)
  }

  async function send(text: string): Promise<Receipt> {
    typed = text
    const onRetry = ({ code }: { code: string }): unknown => code === 'rate_limited' || setOffline(true)
    // A conversation may have been handed to another agent since it was found.
    const address = 'conversationId' in target ? { conversationId: target.conversationId } : target
    const request = withLocalTimezone((timezone) =>
      client.messages.send({ ...address, text, timezone }, { signal, retryFor: RESEND_FOR_MS, onRetry }),
    )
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
      if (!('conversationId' in target)) return
      const { id, lastSeq, openTurns: turns } = await client.conversations.get({ id: target.conversationId })
      if (historyLines > 0) {
        const events = await readTranscript(client, id, Math.max(0, lastSeq - HISTORY_EVENTS))
        const past = withoutOpenNeeds(events.filter((event) => event.seq <= lastSeq))
        for (const line of linesOf(past, names).slice(-historyLines)) view.line(line)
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
      // Prefers the turn of the last message sent. If that was merged into another turn, the oldest open turn has the
      // message.
      const id = sent && (cursor < sent.seq || openTurns.has(sent.turnId)) ? sent.turnId : [...openTurns][0]
      if (id) await client.turns.cancel({ id }, { signal })
    },
  }
}
