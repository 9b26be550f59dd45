import { type Approval, type EventData, hasEnded, type Turn } from '@turnkeep/contracts'
import { call } from './call.ts'
import { pause } from './retry.ts'
import type { Settings } from './settings.ts'

export type Question = EventData<'question.asked'>

/** What a person must give before a turn can go on. */
export type Need = { kind: 'approval'; approval: Approval } | { kind: 'answer'; question: Question }

const PAGE_SIZE = 200

/** Reads the transcript backwards, as the question is near its end and it may be long. */
async function findQuestion(settings: Settings, turn: Turn): Promise<Question | undefined> {
  const { id, lastSeq } = await call(settings, 'conversations.get', { id: turn.conversationId })
  const ended = new Set<string>()
  for (let end = lastSeq; end > 0; end -= PAGE_SIZE) {
    const after = Math.max(0, end - PAGE_SIZE)
    const { items } = await call(settings, 'conversations.events', { id, after, limit: PAGE_SIZE })
    for (const event of items.filter(({ seq, turnId }) => seq <= end && turnId === turn.id).reverse()) {
      if (event.type === 'action.ended') ended.add(event.data.actionId)
      if (event.type === 'question.asked') return ended.has(event.data.actionId) ? undefined : event.data
    }
  }
  return undefined
}

/** Undefined if the turn needs no person, or has got what it needed meanwhile. */
async function findNeed(settings: Settings, turn: Turn): Promise<Need | undefined> {
  if (turn.waitingFor === 'approval') {
    const { items } = await call(settings, 'approvals.list', { turnId: turn.id, status: 'pending' })
    const approval = items.at(-1)
    return approval && { kind: 'approval', approval }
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
      const key = needs?.kind === 'approval' ? needs.approval.id : needs?.question.actionId
      if (!needs || key === reportedNeed) await pause(POLL_INTERVAL_MS, settings.signal)
      else if (await keepWaiting(needs)) reportedNeed = key
      else return { ...turn, needs }
    }
  }
}
