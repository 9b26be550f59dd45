/** The write that begins each step of a turn. It checks that the turn may go on, and takes in its waiting messages. */
import type { ConversationRow, Reader, Sql, TurnRow } from '@turnkeep/db'
import { lockOpenTurns, readOpenActions } from '@turnkeep/db'
import type { Progress, TurnLost } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { tellResolutions } from '../actions/resolving.ts'
import { steering } from '../intake/placement.ts'
import type { NodeServices } from '../node/node.ts'
import { ActiveConfig } from '../node/node.ts'
import type { History } from '../transcript/histories.ts'
import { addMark, markOf } from '../transcript/marks.ts'
import type { LockedConversation } from '../turns/locked-conversation.ts'
import { findHindrance, giveUp } from './hindrances.ts'
import type { TurnWriter } from './turn-writer.ts'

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

interface TakenInput extends Pick<Progress, 'steps' | 'schemaViolations' | 'actions'> {
  row: ConversationRow
  /** What `readHistory` gave, in the commit's round trip. */
  history: History | undefined
}

/** Fails with `TurnLost` also after it has itself sent the turn back to the queue, or ended it. */
export const takeInput = Effect.fnUntraced(function* (
  { turn: claimed, write }: TurnWriter,
  readHistory: (db: Reader, row: ConversationRow) => Promise<History | undefined>,
): Effect.fn.Return<TakenInput, TurnLost, NodeServices> {
  const active = yield* ActiveConfig
  let history: History | undefined
  const taken = yield* write(
    async (conversation, turn, hindrance) => {
      const { db, row } = conversation
      const open = turn.steps === 0 ? [] : await readOpenActions(db, turn)
      // A turn whose authority has ended fails only after its open actions: admission denies each, and records why.
      if (hindrance && (hindrance.type !== 'settled' || open.length === 0)) {
        await conversation.move(turn, hindrance)
        return hindrance
      }
      conversation.readAfterCommit(
        (reader) => readHistory(reader, row),
        (answer) => {
          history = answer
        },
      )
      await takeMessages(conversation, turn, open.length > 0)
      // This gives a conversation from 0.1.0 its mark.
      await addMark(conversation)
      const actions = open.map((action) => ({
        ...action,
        arguments: action.arguments ?? {},
        mark: action.mark ?? markOf(row),
      }))
      return { row, steps: turn.steps, schemaViolations: turn.misfits, actions }
    },
    (db: Sql) => findHindrance(db, claimed, active.config),
  )
  if ('type' in taken) return yield* giveUp(taken)
  return { ...taken, history }
})
