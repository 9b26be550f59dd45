/**
 * A pause is one row. No turn of the agent is claimed while it stands, and a turn that is running looks for it,
 * under its conversation's lock, before each step and each tool. So a paused agent's turns are simply queued.
 */
import { type Envelope, type Principal, principalId } from '@turnkeep/contracts'
import {
  type AgentRef,
  findPause,
  insertAudit,
  lockTurn,
  pauseAgent,
  readOpenActions,
  resumeAgent,
  runningTurnsOf,
  type TurnRow,
} from '@turnkeep/db'
import { Effect } from 'effect'
import type { Api } from '../api/handler.ts'
import { changeTurn, type LockedConversation } from '../conversations/locked.ts'
import { tellSender } from '../outbox/writing.ts'
import { query, transaction } from '../store.ts'
import { restoreJobs } from '../turns/recovery.ts'

/** A tool that is running is left to end, as cutting it off would make its outcome unknown. */
async function setAside(conversation: LockedConversation, turn: TurnRow): Promise<void> {
  const actions = await readOpenActions(conversation.tx, turn)
  if (actions.some(({ status }) => status === 'running')) return
  await conversation.move(turn, { type: 'setAside' })
}

/** Taking each running turn's lock also waits for any start that did not see the pause. Safe to repeat. */
export const pause: (ref: AgentRef, actor: Principal, reason: string) => Api<void> = Effect.fnUntraced(
  function* (ref, actor, reason) {
    const { workspaceId, agent: target } = ref
    yield* transaction(async ({ tx }) => {
      if (await pauseAgent(tx, { ...ref, pausedBy: actor, reason }))
        await insertAudit(tx, { workspaceId, actor, what: 'agent.paused', target, detail: { reason } })
    })
    const running = yield* query((db) => runningTurnsOf(db, ref))
    yield* Effect.forEach(running, (turn) => transaction((unit) => changeTurn(unit, turn, setAside)), {
      concurrency: 4,
      discard: true,
    })
  },
)

export const resume: (ref: AgentRef, actor: Principal) => Api<void> = Effect.fnUntraced(
  function* (ref, actor) {
    const { workspaceId, agent: target } = ref
    yield* transaction(async ({ tx }) => {
      if (await resumeAgent(tx, ref))
        await insertAudit(tx, { workspaceId, actor, what: 'agent.resumed', target, detail: {} })
    })
    yield* restoreJobs
  },
)

/** Tells a sender, once for each turn, why nothing is happening. The operator's reason is not theirs to see. */
export async function explainPause(
  conversation: LockedConversation,
  { sender, route }: Envelope,
  turnId: string,
): Promise<void> {
  const turn = await lockTurn(conversation.tx, { id: turnId, workspaceId: conversation.row.workspaceId })
  const principal = principalId(sender)
  if (!turn || turn.told.includes(principal)) return
  await conversation.move(turn, { type: 'told', principal })
  const text = 'Your message is queued, because this agent is paused. It will be answered when it is resumed.'
  await tellSender(conversation, route, { type: 'notice', turnId, data: { code: 'agent_paused', text } })
}

export async function isPaused({ tx, row }: LockedConversation): Promise<boolean> {
  return (await findPause(tx, row)) !== undefined
}
