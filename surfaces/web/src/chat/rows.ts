/** What a chat shows of a transcript. Messages stand where a turn took them in, as they do for the model. */
import type { ActionOutcome, EventData, Principal, TranscriptEvent, Turn } from '@turnkeep/contracts'

/** `dropped` says why no turn takes the message in. */
export type Message = TranscriptEvent<'message.user'> & {
  dropped?: 'replaced' | EventData<'message.withdrawn'>['reason']
}

export interface ToolCall {
  actionId: string
  tool: string
  status: ActionOutcome | 'running'
  startedAt?: string
  endedAt?: string
  /** A `user` is not sent this. */
  result?: EventData<'tool.result'>
  /** What became of the call after its result had said that the outcome was unknown. A `user` is not sent this. */
  resolution?: EventData<'tool.resolved'>
  child?: EventData<'child.started'>
}

export interface Question extends EventData<'question.asked'> {
  isOpen: boolean
}

export interface Request extends EventData<'approval.requested'> {
  closed?: EventData<'approval.closed'>
}

/** Calls that wait for the same connection at the same time share one. */
export interface ConnectionAsk extends Omit<EventData<'connection.requested'>, 'actionId'> {
  /** The calls that still wait. */
  actionIds: Set<string>
  /** Who must connect, if one of their messages has been read. */
  person: Principal | undefined
  outcome?: EventData<'connection.closed'>['status']
}

export type Row = { key: string } & (
  | { kind: 'message'; message: Message }
  | { kind: 'reply'; text: string; at: string }
  /** What the model wrote before it called tools. */
  | { kind: 'aside'; text: string }
  | { kind: 'tool'; call: ToolCall }
  | { kind: 'question'; question: Question }
  | { kind: 'approval'; request: Request }
  | { kind: 'connection'; ask: ConnectionAsk }
  | { kind: 'event'; event: TranscriptEvent<'notice' | 'conversation.handoff' | 'action.resolved'> }
  | { kind: 'ending'; event: TranscriptEvent<'turn.failed' | 'turn.cancelled'> }
)

export type OpenTurn = Pick<Turn, 'id' | 'status' | 'waitingFor' | 'principal'>

/** The turns that are open after this event, in order. */
export function turnsAfter(turns: OpenTurn[], event: TranscriptEvent): OpenTurn[] {
  const { turnId: id } = event
  const become = (status: Turn['status'], waitingFor: Turn['waitingFor'] = null): OpenTurn[] =>
    turns.map((turn) => (turn.id === id ? { ...turn, status, waitingFor } : turn))
  switch (event.type) {
    case 'message.user':
      if (id === null || turns.some((turn) => turn.id === id)) return turns
      return [...turns, { id, status: 'queued', waitingFor: null, principal: event.data.sender }]
    case 'turn.started':
      return become('running')
    case 'turn.requeued':
      return become('queued')
    case 'turn.waiting':
      return become('waiting', event.data.for)
    case 'turn.completed':
    case 'turn.failed':
    case 'turn.cancelled':
    case 'turn.merged':
      return turns.filter((turn) => turn.id !== id)
    default:
      return turns
  }
}

/** Answers, commands and withdrawn messages have no `turn.input`. These show that their turn is past them. */
const PAST_INPUT: readonly string[] = ['action.ended', 'message.assistant', 'turn.failed', 'turn.cancelled']

function inOrderTaken(events: readonly TranscriptEvent[], liveId: string | undefined) {
  const ordered: TranscriptEvent[] = []
  let queued: Message[] = []
  function take(isTaken: (message: Message) => boolean): void {
    ordered.push(...queued.filter(isTaken))
    queued = queued.filter((message) => !isTaken(message))
  }
  /** A dropped message leaves the queue at once, and its new version takes its place there. */
  function drop(seq: number, dropped: NonNullable<Message['dropped']>, ...replacement: Message[]): void {
    const index = queued.findIndex((message) => message.seq === seq)
    const [message] = queued.splice(index < 0 ? queued.length : index, 1, ...replacement)
    const marked: Message | undefined = message && { ...message, dropped }
    if (marked) ordered.push(marked)
  }
  for (const event of events) {
    if (event.type === 'message.user') {
      if (event.data.replaces === undefined) queued.push(event)
      else drop(event.data.replaces, 'replaced', event)
      continue
    }
    if (event.type === 'message.withdrawn') drop(event.data.message, event.data.reason)
    if (event.type === 'turn.input') take(({ seq }) => event.data.messages.includes(seq))
    else if (PAST_INPUT.includes(event.type)) take(({ turnId }) => turnId === event.turnId)
    ordered.push(event)
  }
  take(({ turnId }) => turnId === liveId)
  return { ordered, queued }
}

/** The provisional text has this key too, so that the reply takes its place. */
export const replyKey = (turnId: string | null): string => `reply ${turnId}`

/** `events` may begin anywhere, also within a turn. `liveId` is the first open turn. */
export function rowsOf(
  events: readonly TranscriptEvent[],
  liveId: string | undefined,
): { rows: Row[]; queued: Message[] } {
  const { ordered, queued } = inOrderTaken(events, liveId)
  const rows = new Map<string, Row>()
  const people = new Map<string | null, Principal>()
  const asks: ConnectionAsk[] = []

  /** By action, the key of its latest question. */
  const questionKeys = new Map<string, string>()

  /** An action has one row, which is its question if it asks one. Each further question has a row of its own. */
  function updateCall(actionId: string, news: Partial<ToolCall>): void {
    const row = rows.get(questionKeys.get(actionId) ?? actionId)
    if (row?.kind === 'question') row.question.isOpen &&= news.endedAt === undefined
    else if (row?.kind === 'tool') Object.assign(row.call, news)
    else if (news.tool !== undefined) {
      const call: ToolCall = { actionId, tool: news.tool, status: 'running', ...news }
      rows.set(actionId, { key: actionId, kind: 'tool', call })
    }
  }

  for (const event of ordered) {
    const add = (row: Row): unknown => rows.set(row.key, row)
    const key = String(event.seq)
    switch (event.type) {
      case 'message.user':
        if (event.data.sender.kind === 'person') people.set(event.data.sender.personId, event.data.sender)
        add({ key, kind: 'message', message: event })
        break
      case 'message.assistant':
        add({ key: replyKey(event.turnId), kind: 'reply', text: event.data.text, at: event.at })
        break
      case 'model.response':
        if (event.data.toolCalls.length > 0 && event.data.text.trim())
          add({ key, kind: 'aside', text: event.data.text })
        break
      case 'action.started':
        updateCall(event.data.actionId, { tool: event.data.tool, startedAt: event.at })
        break
      case 'child.started':
        updateCall(event.data.actionId, { child: event.data })
        break
      case 'tool.result':
        updateCall(event.data.actionId, { tool: event.data.tool, result: event.data })
        break
      case 'action.ended':
        updateCall(event.data.actionId, { ...event.data, endedAt: event.at })
        break
      case 'action.resolved':
        // A child's call has no row here.
        if (rows.has(event.data.actionId)) updateCall(event.data.actionId, { status: event.data.status })
        add({ key, kind: 'event', event })
        break
      case 'tool.resolved':
        updateCall(event.data.actionId, { resolution: event.data })
        break
      case 'question.asked': {
        const { actionId } = event.data
        const earlier = rows.get(questionKeys.get(actionId) ?? '')
        if (earlier?.kind === 'question') earlier.question.isOpen = false
        const ownKey = earlier ? key : actionId
        questionKeys.set(actionId, ownKey)
        add({ key: ownKey, kind: 'question', question: { ...event.data, isOpen: true } })
        break
      }
      case 'approval.requested':
        add({ key: event.data.approvalId, kind: 'approval', request: { ...event.data } })
        break
      case 'approval.closed': {
        const row = rows.get(event.data.approvalId)
        if (row?.kind === 'approval') row.request.closed = event.data
        break
      }
      case 'connection.requested': {
        const { actionId, ...request } = event.data
        const { source, personId } = request
        const open = asks.find((ask) => !ask.outcome && ask.source === source && ask.personId === personId)
        const ask = open ?? { ...request, actionIds: new Set<string>(), person: people.get(personId) }
        ask.actionIds.add(actionId)
        if (open) break
        asks.push(ask)
        add({ key, kind: 'connection', ask })
        break
      }
      case 'connection.closed':
        for (const ask of asks)
          if (ask.actionIds.delete(event.data.actionId) && ask.actionIds.size === 0)
            ask.outcome = event.data.status
        break
      case 'notice':
        // The queue itself shows that a message waits, and a resolution has a row in the reader's language.
        if (!/^(waiting_for_|action_resolved$)/.test(event.data.code)) add({ key, kind: 'event', event })
        break
      case 'conversation.handoff':
        add({ key, kind: 'event', event })
        break
      case 'turn.failed':
      case 'turn.cancelled':
        add({ key, kind: 'ending', event })
        break
    }
  }
  return { rows: [...rows.values()], queued }
}
