import type { Approval, EventData, Turn } from '@turnkeep/contracts'
import { call } from './call.ts'
import type { Settings } from './settings.ts'

export type Question = EventData<'question.asked'>

/** What a person must give before a turn can go on. */
export type Need = { kind: 'approval'; approval: Approval } | { kind: 'answer'; question: Question }

const PAGE = 200

/** It reads backwards, as the question is near the end of a transcript that may be long. */
async function findQuestion(settings: Settings, turn: Turn): Promise<Question | undefined> {
  const { id, lastSeq } = await call(settings, 'conversations.get', { id: turn.conversationId })
  const ended = new Set<string>()
  for (let end = lastSeq; end > 0; end -= PAGE) {
    const after = Math.max(0, end - PAGE)
    const { items } = await call(settings, 'conversations.events', { id, after, limit: PAGE })
    for (const event of items.filter(({ seq, turnId }) => seq <= end && turnId === turn.id).reverse()) {
      if (event.type === 'action.ended') ended.add(event.data.actionId)
      if (event.type === 'question.asked') return ended.has(event.data.actionId) ? undefined : event.data
    }
  }
  return undefined
}

/** Undefined if the turn needs no person, or has got what it needed meanwhile. */
export async function findNeed(settings: Settings, turn: Turn): Promise<Need | undefined> {
  if (turn.waitingFor === 'approval') {
    const { items } = await call(settings, 'approvals.list', { turnId: turn.id, status: 'pending' })
    const approval = items.at(-1)
    return approval && { kind: 'approval', approval }
  }
  const question = turn.waitingFor === 'answer' ? await findQuestion(settings, turn) : undefined
  return question && { kind: 'answer', question }
}
