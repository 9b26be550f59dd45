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
import { cancelActions, doubtUnsafeActions } from '../actions/ending.ts'
import { writeDelivery } from '../outbox/writing.ts'
import { tellOfEnd } from '../outgoing-webhooks/events.ts'
import type { Unit } from '../store.ts'
import { afterEnd, endOf } from '../turns/endings.ts'
import { type Cause, queueFor, transition } from '../turns/transitions.ts'

type Runnable = Pick<TurnRow, 'id' | 'workspaceId' | 'lane' | 'crashes'>

export interface LockedConversation extends Unit {
  readonly row: ConversationRow
  /** Returns the event's sequence number. */
  append(event: NewEvent): number
  /** With what has been appended so far. */
  lastSeq(): number
  /** Moves a locked turn, and enqueues whichever turn can run because of it. */
  move(turn: TurnRow, cause: Cause): Promise<TurnRow>
  enqueue(turn: Runnable): Promise<void>
}

const TAKES_TURN_AWAY: readonly Cause['type'][] = ['cancelled', 'crashed', 'released', 'setAside']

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
  else if (TAKES_TURN_AWAY.includes(cause.type)) await doubtUnsafeActions(conversation, turn)
}

/**
 * Runs `work` on a conversation that `unit` has locked, then writes its events in one statement.
 * `soleTurn` is for a caller that has seen, under the lock, that no other turn is open.
 */
export async function changeConversation<A>(
  unit: Unit,
  row: ConversationRow,
  work: (conversation: LockedConversation) => Promise<A>,
  soleTurn?: string,
): Promise<A> {
  const events: NewEvent[] = []
  const rested = new Set<string>()
  const append = (event: NewEvent): number => row.lastSeq + events.push(event)

  const lastSeq = (): number => row.lastSeq + events.length

  async function enqueue(turn: Runnable): Promise<void> {
    await unit.queue.enqueue(unit.later, queueFor(turn), turn)
    unit.hint({ kind: 'runnable', key: queueFor(turn) })
  }

  async function move(turn: TurnRow, cause: Cause): Promise<TurnRow> {
    const planned = transition(turn, cause, 0)
    if (!planned) return turn
    await leaveWork(conversation, turn, planned.patch.status, cause)
    // Those may have added events, and a transition numbers its own.
    const next = transition(turn, cause, lastSeq()) ?? planned
    events.push(...next.events)
    await updateTurn(unit.later, turn, next.patch)
    const moved = { ...turn, ...next.patch }
    if (turn.nodeId !== null && TAKES_TURN_AWAY.includes(cause.type)) {
      unit.hint({ kind: 'stopped', key: turn.nodeId, turnId: turn.id, attempt: turn.attempt })
    }
    if (hasEnded(moved.status) || moved.status === 'waiting') rested.add(turn.id)
    if (moved.error?.code === 'turn_crashed') {
      const detail = 'A turn failed because its process died each time that it ran. Look at its diagnostics.'
      await raiseAlert(unit.tx, {
        workspaceId: row.workspaceId,
        kind: 'turn_crashed',
        target: turn.id,
        detail,
      })
    }
    if (moved.status === 'queued' && turn.status !== 'queued') await enqueue(moved)
    if (hasEnded(moved.status)) {
      unit.record((recorder) => recorder.ended(moved, row.agent))
      const end = endOf(moved, next.events)
      await writeDelivery(conversation, moved, end)
      await tellOfEnd(conversation, moved, end)
      if (end) await afterEnd(conversation, end)
      // Each new turn begins with a message.
      const isLast = turn.id === soleTurn && !events.some(({ type }) => type === 'message.user')
      const [first] = isLast ? [] : await lockOpenTurns(unit.tx, row, 1)
      if (first && first.firstSeq > turn.firstSeq) await enqueue(first)
    }
    return moved
  }

  const conversation: LockedConversation = { ...unit, row, append, lastSeq, move, enqueue }
  const result = await work(conversation)
  if (events.length > 0) {
    unit.withCommit(appendEvents(unit.tx, row, events), (stored) => {
      unit.hint({ kind: 'stored', key: row.id, events: stored })
      unit.hint({ kind: 'appended', key: row.id, lastSeq: lastSeq() })
      for (const key of rested) unit.hint({ kind: 'rested', key })
    })
  }
  return result
}

/** Locks a turn's conversation and then the turn. Undefined if `skipLocked` found the conversation busy. */
export async function changeTurn<A>(
  unit: Unit,
  { id, workspaceId, conversationId }: Omit<TurnRef, 'attempt'>,
  work: (conversation: LockedConversation, turn: TurnRow) => Promise<A>,
  options?: { skipLocked: boolean },
): Promise<A | undefined> {
  const locking = lockConversation(unit.tx, { id: conversationId, workspaceId }, options)
  if (options?.skipLocked && !(await locking)) return undefined
  // Both statements leave together, and run in this order.
  const [row, turn] = await Promise.all([locking, lockTurn(unit.tx, { id, workspaceId })])
  return row && turn && changeConversation(unit, row, (conversation) => work(conversation, turn))
}
