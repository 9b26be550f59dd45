import { type Approval, type EventData, hasEnded, type TranscriptEvent, type Turn } from '@turnkeep/contracts'
import { call } from './call.ts'
import { pause } from './retry.ts'
import type { Settings } from './settings.ts'

export type Question = EventData<'question.asked'>
export type ConnectionRequest = EventData<'connection.requested'>

/** What a person must give before a turn can go on. */
export type Need =
  | { kind: 'approval'; approval: Approval }
  | { kind: 'answer'; question: Question }
  | { kind: 'connection'; connection: ConnectionRequest }

const PAGE_SIZE = 200

/** A turn's events, newest first, as what it waits for is near the transcript's end and that may be long. */
async function* eventsBackwards(settings: Settings, turn: Turn): AsyncGenerator<TranscriptEvent> {
  const { id, lastSeq } = await call(settings, 'conversations.get', { id: turn.conversationId })
  for (let end = lastSeq; end > 0; end -= PAGE_SIZE) {
    const after = Math.max(0, end - PAGE_SIZE)
    const { items } = await call(settings, 'conversations.events', { id, after, limit: PAGE_SIZE })
    for (const event of items.filter(({ seq, turnId }) => seq <= end && turnId === turn.id).reverse()) {
      if (event.type === 'turn.started' && event.data.attempt === 1) return
      yield event
    }
  }
}

async function findQuestion(settings: Settings, turn: Turn): Promise<Question | undefined> {
  const ended = new Set<string>()
  for await (const { type, data } of eventsBackwards(settings, turn)) {
    if (type === 'action.ended') ended.add(data.actionId)
    if (type === 'question.asked') return ended.has(data.actionId) ? undefined : data
  }
  return undefined
}

async function findConnectionRequest(settings: Settings, turn: Turn): Promise<ConnectionRequest | undefined> {
  const closed = new Set<string>()
  for await (const { type, data } of eventsBackwards(settings, turn)) {
    if (type === 'connection.closed') closed.add(data.actionId)
    if (type === 'connection.requested' && !closed.has(data.actionId)) return data
  }
  return undefined
}

/** One call can ask again: for a credential with a new deadline, or with another question. */
function keyOf(need: Need): string {
  if (need.kind === 'connection') return `${need.connection.actionId} ${need.connection.expiresAt}`
  return need.kind === 'approval' ? need.approval.id : JSON.stringify(need.question)
}

/** Undefined if the turn needs no person, or has got what it needed meanwhile. */
async function findNeed(settings: Settings, turn: Turn): Promise<Need | undefined> {
  if (turn.waitingFor === 'approval') {
    const { items } = await call(settings, 'approvals.list', { turnId: turn.id, status: 'pending' })
    const approval = items.at(-1)
    return approval && { kind: 'approval', approval }
  }
  if (turn.waitingFor === 'connection') {
    const connection = await findConnectionRequest(settings, turn)
    return connection && { kind: 'connection', connection }
  }
  const question = turn.waitingFor === 'answer' ? await findQuestion(settings, turn) : undefined
  return question && { kind: 'answer', question }
}

/** A turn that has ended, or that waits for what `needs` describes. */
export type Outcome = Turn & { needs: Need | null }

/** Shorter than the time after which proxies give up on a quiet request. */
const WAIT_SECONDS = 25
/** The server answers at once for a turn that waits for a person, so such a turn is polled at this interval. */
const POLL_INTERVAL_MS = 1000

export async function outcome(
  settings: Settings,
  turnId: string,
  keepWaiting: (need: Need) => boolean | Promise<boolean> = () => false,
): Promise<Outcome> {
  let id = turnId
  let reportedNeed: string | undefined
  while (true) {
    const turn = await call(settings, 'turns.get', { id, wait: WAIT_SECONDS })
    if (turn.mergedInto !== null) id = turn.mergedInto
    else if (hasEnded(turn.status)) return { ...turn, needs: null }
    else if (turn.status === 'waiting') {
      const needs = await findNeed(settings, turn)
      const key = needs && keyOf(needs)
      if (!needs || key === reportedNeed) await pause(POLL_INTERVAL_MS, settings.signal)
      else if (await keepWaiting(needs)) reportedNeed = key
      else return { ...turn, needs }
    }
  }
}
