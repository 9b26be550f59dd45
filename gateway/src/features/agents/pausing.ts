/**
 * A pause is one row. No turn of the agent is claimed while it stands, and a turn that is running looks for it,
 * under its conversation's lock, before each step and each tool. So a paused agent's turns are simply queued.
 */
import type { Principal } from '@turnkeep/contracts'
import {
  type AgentRef,
  insertAudit,
  pauseAgent,
  readOpenActions,
  resumeAgent,
  runningTurnsOf,
  type TurnRow,
} from '@turnkeep/db'
import { Effect } from 'effect'
import type { Api } from '../../core/api/handler.ts'
import { query, transaction } from '../../core/database/store.ts'
import { changeTurn, type LockedConversation } from '../../core/turns/locked-conversation.ts'
import { restoreJobs } from '../../core/turns/recovery.ts'

/** A tool that is running is left to end, as cutting it off would make its outcome unknown. */
async function requeueUnlessActing(conversation: LockedConversation, turn: TurnRow): Promise<void> {
  const actions = await readOpenActions(conversation.db, turn)
  if (actions.some(({ status }) => status === 'running')) return
  await conversation.move(turn, { type: 'agentPaused' })
}

/** Taking each running turn's lock also waits for any start that did not see the pause. Safe to repeat. */
export const pause: (ref: AgentRef, actor: Principal, reason: string) => Api<void> = Effect.fnUntraced(
  function* (ref, actor, reason) {
    const { workspaceId, agent: target } = ref
    yield* transaction(async ({ db }) => {
      if (await pauseAgent(db, { ...ref, pausedBy: actor, reason }))
        await insertAudit(db, { workspaceId, actor, what: 'agent.paused', target, detail: { reason } })
    })
    const running = yield* query((db) => runningTurnsOf(db, ref))
    yield* Effect.forEach(running, (turn) => transaction((tx) => changeTurn(tx, turn, requeueUnlessActing)), {
      concurrency: 4,
      discard: true,
    })
  },
)

export const resume: (ref: AgentRef, actor: Principal) => Api<void> = Effect.fnUntraced(
  function* (ref, actor) {
    const { workspaceId, agent: target } = ref
    yield* transaction(async ({ db }) => {
      if (await resumeAgent(db, ref))
        await insertAudit(db, { workspaceId, actor, what: 'agent.resumed', target, detail: {} })
    })
    yield* restoreJobs
  },
)
