/**
 * Every change to a conversation's transcript, turns and actions goes through here, and raises its version. The
 * transaction has the lock on the conversation's row, or takes it with its first statement (`decide.ts`).
 * A transaction locks one conversation, and only then that conversation's turns, so no two can deadlock.
 */
import type { NewEvent, TurnStatus } from '@turnkeep/contracts'
import { hasEnded } from '@turnkeep/contracts'
import type { ConversationRow, ConversationState, TurnRef, TurnRow } from '@turnkeep/db'
import {
  advanceConversation,
  lockConversation,
  lockOpenTurns,
  lockTurn,
  raiseAlert,
  updateTurn,
} from '@turnkeep/db'
import type { Transaction } from '../database/store.ts'
import { runHook } from '../database/store.ts'
import type { Hook } from '../hooks.ts'
import { defineHook } from '../hooks.ts'
import type { Cause, TurnOutcomeSummary } from './transitions.ts'
import { queueFor, summariseOutcome, transition } from './transitions.ts'

type RunnableTurn = Pick<TurnRow, 'id' | 'workspaceId' | 'lane' | 'crashes'>

export interface LockedConversation extends Transaction {
  readonly row: ConversationRow
  /** Returns the event's sequence number. All events are written together, with the commit. */
  append(event: NewEvent): number
  /** The sequence number of the last event, counting those appended so far. */
  lastSeq(): number
  /** Applies a cause to a locked turn, and enqueues whichever turn can run because of that. */
  move(turn: TurnRow, cause: Cause): Promise<TurnRow>
  enqueue(turn: RunnableTurn): Promise<void>
}

/**
 * Runs just before a turn ends or is taken from its process, so that nothing which it had begun stays open.
 * `turn` is as it was, and `next` is the status that it is about to get.
 */
export const turnStopping: Hook<
  (conversation: LockedConversation, turn: TurnRow, next: TurnStatus) => Promise<void>
> = defineHook()

export interface TurnEnd extends TurnOutcomeSummary {
  turn: TurnRow
}

/**
 * Runs in the transaction that ends a turn. `end` is undefined for a turn that merged into another. A listener that
 * must change another conversation sends a job.
 */
export const turnEnded: Hook<
  (conversation: LockedConversation, turn: TurnRow, end: TurnEnd | undefined) => Promise<void> | void
> = defineHook()

const TAKES_TURN_FROM_PROCESS: readonly Cause['type'][] = ['cancelled', 'crashed', 'released', 'agentPaused']

function alertOfCrashes({ db }: Transaction, { id: target, workspaceId }: TurnRow): Promise<void> {
  const detail = 'A turn failed because its process died each time that it ran. Look at its diagnostics.'
  return raiseAlert(db, { workspaceId, kind: 'turn_crashed', target, detail })
}

interface ChangeOptions {
  /** The id of the conversation's open turn, if it is known to have just one. That saves a query. */
  onlyOpenTurn?: string | undefined
  /** Gets the state that `work` left, once that is committed. */
  onCommit?(state: ConversationState): void
}

/** Runs `work` on a conversation that `tx` has locked, and then writes the appended events in one statement. */
export async function changeConversation<A>(
  tx: Transaction,
  row: ConversationRow,
  work: (conversation: LockedConversation) => Promise<A>,
  { onlyOpenTurn, onCommit }: ChangeOptions = {},
): Promise<A> {
  const events: NewEvent[] = []
  const turnsAtRest = new Set<string>()
  const append = (event: NewEvent): number => row.lastSeq + events.push(event)
  const lastSeq = (): number => row.lastSeq + events.length

  async function enqueue(turn: RunnableTurn): Promise<void> {
    await tx.queue.enqueue(tx.buffered, queueFor(turn), turn)
    tx.hint({ kind: 'runnable', key: queueFor(turn) })
  }

  async function enqueueTurnAfter(ended: TurnRow): Promise<void> {
    // A new turn always begins with a message, so without one there is no other turn to look for.
    if (ended.id === onlyOpenTurn && !events.some(({ type }) => type === 'message.user')) return
    const [first] = await lockOpenTurns(tx.db, row, 1)
    if (first && first.firstSeq > ended.firstSeq) await enqueue(first)
  }

  async function move(turn: TurnRow, cause: Cause): Promise<TurnRow> {
    const planned = transition(turn, cause, 0)
    if (!planned) return turn
    const { status = turn.status } = planned.patch
    const isTakenFromProcess = TAKES_TURN_FROM_PROCESS.includes(cause.type)
    if (hasEnded(status) || isTakenFromProcess) await runHook(tx, turnStopping, conversation, turn, status)

    // The listeners may have appended events, so the transition is numbered only now.
    const next = transition(turn, cause, lastSeq()) ?? planned
    events.push(...next.events)
    await updateTurn(tx.buffered, turn, next.patch)
    const moved = { ...turn, ...next.patch }

    if (turn.nodeId !== null && isTakenFromProcess)
      tx.hint({ kind: 'stopped', key: turn.nodeId, turnId: turn.id, attempt: turn.attempt })
    if (hasEnded(status) || status === 'waiting') turnsAtRest.add(turn.id)
    if (moved.error?.code === 'turn_crashed') await alertOfCrashes(tx, turn)
    if (status === 'queued' && turn.status !== 'queued') await enqueue(moved)
    if (hasEnded(status)) {
      const outcome = summariseOutcome(next.events)
      await runHook(tx, turnEnded, conversation, moved, outcome && { ...outcome, turn: moved })
      await enqueueTurnAfter(turn)
    }
    return moved
  }

  const conversation: LockedConversation = { ...tx, row, append, lastSeq, move, enqueue }
  const result = await work(conversation)
  tx.withCommit(advanceConversation(tx.pipeline, row, events), ({ state, events: stored }) => {
    onCommit?.(state)
    if (stored.length === 0) return
    tx.hint({ kind: 'stored', key: row.id, events: stored })
    tx.hint({ kind: 'appended', key: row.id, lastSeq: lastSeq() })
    for (const key of turnsAtRest) tx.hint({ kind: 'rested', key })
  })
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
