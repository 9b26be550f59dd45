/**
 * Each step of a turn begins by taking in its waiting messages. In the usual case that is deferred, and is committed
 * with the reservation of the step's model call. Otherwise it is a write of its own, which checks that the turn may go on.
 */
import type { ActionRow, ConversationRow, ConversationState, TurnRow } from '@turnkeep/db'
import { lockOpenTurns, readOpenActions } from '@turnkeep/db'
import type { Progress, TurnLost } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { tellResolutions } from '../actions/resolving.ts'
import { steering } from '../intake/placement.ts'
import { ActiveConfig } from '../node/node.ts'
import { addMark, markOf } from '../transcript/marks.ts'
import { isOwnedBy } from '../turns/fence.ts'
import type { LockedConversation } from '../turns/locked-conversation.ts'
import { findHindrance, giveUp } from './hindrances.ts'
import type { DeferredChange, TurnWriter } from './turn-writer.ts'

export type TakenInput = Omit<Progress, 'history' | 'withheld'>

export function progressOf(row: ConversationRow, turn: TurnRow, open: readonly ActionRow[]): TakenInput {
  const actions = open.map((action) => ({
    ...action,
    arguments: action.arguments ?? {},
    mark: action.mark ?? markOf(row),
  }))
  return { pins: row.pins, steps: turn.steps, schemaViolations: turn.misfits, actions }
}

/** The attempt's turn, if all that it has to take in is the messages that it was claimed with. */
export function turnWhoseInputCanWait(
  { row, open }: ConversationState,
  writer: TurnWriter,
): TurnRow | undefined {
  const [turn] = open
  const isPlain =
    turn &&
    isOwnedBy(turn, writer.turn) &&
    turn.purpose === 'reply' &&
    !turn.givenCall &&
    row.mark !== null &&
    row.untold.length === 0 &&
    (turn.startedAttempt === 0 || steering(turn, open).length === 0)
  return isPlain ? turn : undefined
}

/** No message can join a claimed turn, so this takes the same messages whenever it is committed. */
export const takePendingMessages: DeferredChange = {
  apply: (conversation, turn) => conversation.move(turn, { type: 'tookInput', steering: [] }),
}

async function takeMessages(
  conversation: LockedConversation,
  turn: TurnRow,
  hasOpenActions: boolean,
): Promise<void> {
  // Steering messages are taken in just before a model call. A turn that is only starting has nothing to steer yet.
  const isSteerable = turn.startedAttempt > 0 && !hasOpenActions && turn.purpose === 'reply'
  const merging = isSteerable ? steering(turn, await lockOpenTurns(conversation.db, conversation.row)) : []
  await conversation.move(turn, { type: 'tookInput', steering: merging.flatMap(({ pending }) => pending) })
  for (const other of merging) await conversation.move(other, { type: 'merged', into: turn.id })
  const callsModelNext = !hasOpenActions && turn.purpose === 'reply' && !turn.givenCall
  if (callsModelNext) await tellResolutions(conversation, turn)
}

/** Fails with `TurnLost` also after it has itself sent the turn back to the queue, or ended it. */
export const commitInput = Effect.fnUntraced(function* ({
  turn: claimed,
  write,
}: TurnWriter): Effect.fn.Return<{ row: ConversationRow; input: TakenInput }, TurnLost, ActiveConfig> {
  const active = yield* ActiveConfig
  const taken = yield* write(async (conversation, turn) => {
    const { db, remembered, row } = conversation
    const [hindrance, open] = await Promise.all([
      findHindrance(remembered, claimed, active.config),
      turn.steps === 0 ? [] : readOpenActions(db, turn),
    ])
    // A turn whose authority has ended fails only after its open actions: admission denies each, and records why.
    if (hindrance && (hindrance.type !== 'settled' || open.length === 0)) {
      await conversation.move(turn, hindrance)
      return hindrance
    }
    await takeMessages(conversation, turn, open.length > 0)
    // This gives a conversation from 0.1.0 its mark.
    await addMark(conversation)
    return { row, input: progressOf(row, turn, open) }
  })
  return 'type' in taken ? yield* giveUp(taken) : taken
})
