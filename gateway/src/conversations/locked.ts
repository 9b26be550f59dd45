/**
 * Every change to a conversation's transcript and turns goes through here, under the lock on its row.
 * A transaction locks one conversation, and only then that conversation's turns.
 */
import { hasEnded, type NewEvent } from '@turnkeep/contracts'
import {
  appendEvents,
  type ConversationRow,
  lockConversation,
  lockOpenTurns,
  lockTurn,
  type TurnRef,
  type TurnRow,
  updateTurn,
} from '@turnkeep/db'
import type { Unit } from '../store.ts'
import { type Cause, queueFor, transition } from '../turns/transitions.ts'

export interface LockedConversation extends Unit {
  readonly row: ConversationRow
  /** Returns the event's sequence number. */
  append(event: NewEvent): number
  /** Moves a locked turn, and enqueues whichever turn can run because of it. */
  move(turn: TurnRow, cause: Cause): Promise<TurnRow>
  enqueue(turn: TurnRow): Promise<void>
}

/** Runs `work` on a conversation that `unit` has locked, then writes its events in one statement. */
export async function changeConversation<A>(
  unit: Unit,
  row: ConversationRow,
  work: (conversation: LockedConversation) => Promise<A>,
): Promise<A> {
  const events: NewEvent[] = []
  const append = (event: NewEvent): number => row.lastSeq + events.push(event)

  async function enqueue(turn: TurnRow): Promise<void> {
    await unit.queue.enqueue(unit.tx, queueFor(turn), turn)
    unit.hint({ kind: 'runnable', key: queueFor(turn) })
  }

  async function move(turn: TurnRow, cause: Cause): Promise<TurnRow> {
    const next = transition(turn, cause, row.lastSeq + events.length)
    if (!next) return turn
    events.push(...next.events)
    const moved = await updateTurn(unit.tx, turn, next.patch)
    if (turn.nodeId !== null && moved.nodeId === null && cause.type !== 'settled') {
      unit.hint({ kind: 'stopped', key: turn.nodeId, turnId: turn.id, attempt: turn.attempt })
    }
    if (moved.status === 'queued' && turn.status !== 'queued') await enqueue(moved)
    if (hasEnded(moved.status)) {
      const [first] = await lockOpenTurns(unit.tx, row, 1)
      if (first && first.firstSeq > turn.firstSeq) await enqueue(first)
    }
    return moved
  }

  const result = await work({ ...unit, row, append, move, enqueue })
  if (events.length > 0) {
    await appendEvents(unit.tx, row, events)
    unit.hint({ kind: 'appended', key: row.id, lastSeq: row.lastSeq + events.length })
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
  const row = await lockConversation(unit.tx, { id: conversationId, workspaceId }, options)
  const turn = row && (await lockTurn(unit.tx, { id, workspaceId }))
  return row && turn && changeConversation(unit, row, (conversation) => work(conversation, turn))
}
