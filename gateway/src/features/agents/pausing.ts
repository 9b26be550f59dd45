/**
 * An agent is paused while it has a row in the table of pauses. No node claims a paused agent's turns. A turn that is
 * already running checks for the row, under its conversation's lock, before each model call and each tool, and goes
 * back to the queue. So a paused agent's turns need no status of their own: they are queued.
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

/** A turn with a running tool is left alone, because interrupting the tool would make its outcome unknown. */
async function requeueUnlessToolIsRunning(conversation: LockedConversation, turn: TurnRow): Promise<void> {
  const actions = await readOpenActions(conversation.db, turn)
  if (actions.some(({ status }) => status === 'running')) return
  await conversation.move(turn, { type: 'agentPaused' })
}

/**
 * Stores the pause, and then requeues the running turns. Locking each turn also waits for any step that was starting
 * before the pause was stored, so nothing starts once this returns. Safe to repeat.
 */
export const pause: (ref: AgentRef, actor: Principal, reason: string) => Api<void> = Effect.fnUntraced(
  function* (ref, actor, reason) {
    const { workspaceId, agent: target } = ref
    yield* transaction(async ({ db }) => {
      if (await pauseAgent(db, { ...ref, pausedBy: actor, reason }))
        await insertAudit(db, { workspaceId, actor, what: 'agent.paused', target, detail: { reason } })
    })
    const running = yield* query((db) => runningTurnsOf(db, ref))
    yield* Effect.forEach(
      running,
      (turn) => transaction((tx) => changeTurn(tx, turn, requeueUnlessToolIsRunning)),
      {
        concurrency: 4,
        discard: true,
      },
    )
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
