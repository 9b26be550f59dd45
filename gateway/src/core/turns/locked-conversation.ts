/**
 * Every change to a conversation's transcript and turns goes through here, under the lock on its row.
 * A transaction locks one conversation, and only then that conversation's turns.
 */

import { hasEnded, type NewEvent, type TurnStatus } from '@turnkeep/contracts'
import {
  abandonCalls,
  appendEvents,
  type ConversationRow,
  lockConversation,
  lockOpenTurns,
  lockTurn,
  raiseAlert,
  type TurnRef,
  type TurnRow,
  updateTurn,
} from '@turnkeep/db'
import { writeDelivery } from '../../features/outbox/writing.ts'
import { tellOfEnd } from '../../features/outgoing-webhooks/events.ts'
import { cancelActions, markUnsafeActionsUnknown } from '../actions/ending.ts'
import type { Transaction } from '../database/store.ts'
import { afterEnd, endOf } from './endings.ts'
import { type Cause, queueFor, transition } from './transitions.ts'

type Runnable = Pick<TurnRow, 'id' | 'workspaceId' | 'lane' | 'crashes'>

export interface LockedConversation extends Transaction {
  readonly row: ConversationRow
  /** Returns the event's sequence number. */
  append(event: NewEvent): number
  /** With what has been appended so far. */
  lastSeq(): number
  /** Moves a locked turn, and enqueues whichever turn can run because of it. */
  move(turn: TurnRow, cause: Cause): Promise<TurnRow>
  enqueue(turn: Runnable): Promise<void>
}

const TAKES_TURN_AWAY: readonly Cause['type'][] = ['cancelled', 'crashed', 'released', 'agentPaused']

/**
 * No action stays open in a turn that has ended. Without its process, no unsafe action stays running and no
 * model call stays reserved.
 */
async function leaveWork(
  conversation: LockedConversation,
  turn: TurnRow,
  status: TurnStatus | undefined,
  cause: Cause,
): Promise<void> {
  const isCutShort = status === 'failed' || TAKES_TURN_AWAY.includes(cause.type)
  if (turn.status === 'running' && isCutShort) await abandonCalls(conversation.later, turn)
  if (turn.steps === 0 || status === undefined) return
  if (hasEnded(status)) await cancelActions(conversation, turn)
  else if (TAKES_TURN_AWAY.includes(cause.type)) await markUnsafeActionsUnknown(conversation, turn)
}

/**
 * Runs `work` on a conversation that `tx` has locked, then writes its events in one statement.
 * `soleTurn` is for a caller that has seen, under the lock, that no other turn is open.
 */
export async function changeConversation<A>(
  tx: Transaction,
  row: ConversationRow,
  work: (conversation: LockedConversation) => Promise<A>,
  soleTurn?: string,
): Promise<A> {
  const events: NewEvent[] = []
  const rested = new Set<string>()
  const append = (event: NewEvent): number => row.lastSeq + events.push(event)

  const lastSeq = (): number => row.lastSeq + events.length

  async function enqueue(turn: Runnable): Promise<void> {
    await tx.queue.enqueue(tx.later, queueFor(turn), turn)
    tx.hint({ kind: 'runnable', key: queueFor(turn) })
  }

  async function move(turn: TurnRow, cause: Cause): Promise<TurnRow> {
    const planned = transition(turn, cause, 0)
    if (!planned) return turn
    await leaveWork(conversation, turn, planned.patch.status, cause)
    // Those may have added events, and a transition numbers its own.
    const next = transition(turn, cause, lastSeq()) ?? planned
    events.push(...next.events)
    await updateTurn(tx.later, turn, next.patch)
    const moved = { ...turn, ...next.patch }
    if (turn.nodeId !== null && TAKES_TURN_AWAY.includes(cause.type)) {
      tx.hint({ kind: 'stopped', key: turn.nodeId, turnId: turn.id, attempt: turn.attempt })
    }
    if (hasEnded(moved.status) || moved.status === 'waiting') rested.add(turn.id)
    if (moved.error?.code === 'turn_crashed') {
      const detail = 'A turn failed because its process died each time that it ran. Look at its diagnostics.'
      await raiseAlert(tx.db, {
        workspaceId: row.workspaceId,
        kind: 'turn_crashed',
        target: turn.id,
        detail,
      })
    }
    if (moved.status === 'queued' && turn.status !== 'queued') await enqueue(moved)
    if (hasEnded(moved.status)) {
      tx.record((recorder) => recorder.ended(moved, row.agent))
      const end = endOf(moved, next.events)
      await writeDelivery(conversation, moved, end)
      await tellOfEnd(conversation, moved, end)
      if (end) await afterEnd(conversation, end)
      // Each new turn begins with a message.
      const isLast = turn.id === soleTurn && !events.some(({ type }) => type === 'message.user')
      const [first] = isLast ? [] : await lockOpenTurns(tx.db, row, 1)
      if (first && first.firstSeq > turn.firstSeq) await enqueue(first)
    }
    return moved
  }

  const conversation: LockedConversation = { ...tx, row, append, lastSeq, move, enqueue }
  const result = await work(conversation)
  if (events.length > 0) {
    tx.withCommit(appendEvents(tx.db, row, events), (stored) => {
      tx.hint({ kind: 'stored', key: row.id, events: stored })
      tx.hint({ kind: 'appended', key: row.id, lastSeq: lastSeq() })
      for (const key of rested) tx.hint({ kind: 'rested', key })
    })
  }
  return result
}

/** Locks a turn's conversation and then the turn. Undefined if `skipLocked` found the conversation busy. */
export async function changeTurn<A>(
  tx: Transaction,
  { id, workspaceId, conversationId }: Omit<TurnRef, 'attempt'>,
  work: (conversation: LockedConversation, turn: TurnRow) => Promise<A>,
  options?: { skipLocked: boolean },
): Promise<A | undefined> {
  const locking = lockConversation(tx.db, { id: conversationId, workspaceId }, options)
  if (options?.skipLocked && !(await locking)) return undefined
  // Both statements leave together, and run in this order.
  const [row, turn] = await Promise.all([locking, lockTurn(tx.db, { id, workspaceId })])
  return row && turn && changeConversation(tx, row, (conversation) => work(conversation, turn))
}
