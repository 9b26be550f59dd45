/**
 * A wait is a row, committed before its cause starts. Parking and resolving both look at those rows under
 * the conversation's lock, so whichever comes second wakes the turn.
 */
import { type ActionOutcome, WaitKind } from '@turnkeep/contracts'
import {
  type ActionRow,
  findPause,
  overdueActions,
  readAction,
  readOpenActions,
  type TurnRow,
} from '@turnkeep/db'
import type { Scope } from 'effect'
import { Effect } from 'effect'
import { query, runHook, transaction } from '../database/store.ts'
import type { NodeServices } from '../node/node.ts'
import { unlessHeld } from '../node/restrictions.ts'
import { every } from '../node/worker.ts'
import { onceWorkIsDue, type Workload } from '../node/workload.ts'
import { changeTurn, type LockedConversation } from '../turns/locked-conversation.ts'
import { stopAction, waitEnding } from './ending.ts'

const SWEEP_MS = 1000
const BATCH = 500

/** Parks the turn on the first of its waits in the order of `WaitKind`, or makes it runnable if it has none. */
export async function parkTurn(conversation: LockedConversation, turn: TurnRow): Promise<TurnRow> {
  const actions = await readOpenActions(conversation.db, turn)
  const waitingFor = WaitKind.options.find((kind) => actions.some((action) => action.waitingFor === kind))
  if (waitingFor) return conversation.move(turn, { type: 'parked', waitingFor })
  const isPaused = turn.status === 'running' && (await findPause(conversation.db, conversation.row))
  return conversation.move(turn, { type: isPaused ? 'agentPaused' : 'woken' })
}

/** Call this after one of the turn's waits has ended. A turn that is still running needs no waking. */
export async function wakeTurn(conversation: LockedConversation, turn: TurnRow): Promise<void> {
  if (turn.status === 'waiting') await parkTurn(conversation, turn)
}

const expiries: Record<WaitKind, [ActionOutcome, string]> = {
  approval: ['denied', 'Denied: the request for approval expired with no decision. The tool did not run.'],
  connection: [
    'failed',
    'Error: nobody connected the account that this tool needs in time. The tool did not run.',
  ],
  answer: ['failed', 'Error: the person did not answer in time.'],
  child: ['failed', 'Error: the child gave no result in time.'],
  callback: ['failed', 'Error: the service sent no result in time.'],
}

export async function expireWait(
  conversation: LockedConversation,
  turn: TurnRow,
  action: ActionRow,
): Promise<void> {
  if (action.waitingFor === null) return
  await runHook(conversation, waitEnding, conversation, action, 'expired')
  await stopAction(conversation, action, ...expiries[action.waitingFor])
  await wakeTurn(conversation, turn)
}

export type ActionRef = Pick<ActionRow, 'id' | 'workspaceId' | 'conversationId' | 'turnId'>

export const turnOf = ({
  turnId,
  workspaceId,
  conversationId,
}: ActionRef): Pick<TurnRow, 'id' | 'workspaceId' | 'conversationId'> => ({
  id: turnId,
  workspaceId,
  conversationId,
})

const expireOverdue = Effect.gen(function* () {
  for (const overdue of yield* query((db) => overdueActions(db, BATCH))) {
    async function work(conversation: LockedConversation, turn: TurnRow): Promise<void> {
      const action = await readAction(conversation.db, overdue)
      if (action.overdue) await expireWait(conversation, turn, action)
    }
    yield* transaction((tx) => changeTurn(tx, turnOf(overdue), work, { skipLocked: true }))
  }
})

/** A deadline is a column of the action's row, so a parked turn holds no timer and no job. */
export const startDeadlineSweep: Effect.Effect<void, never, NodeServices | Workload | Scope.Scope> = every(
  SWEEP_MS,
  'Ending overdue waits',
  onceWorkIsDue(unlessHeld(expireOverdue)),
)
