/** The write that begins each step of a turn. It checks that the turn may go on, and takes in its waiting messages. */
import type { EventType } from '@turnkeep/contracts'
import type { ClaimedTurn, Sql, TurnRow } from '@turnkeep/db'
import { findPause, lockOpenTurns, readOpenActions } from '@turnkeep/db'
import type { Progress } from '@turnkeep/runtime'
import { TurnLost } from '@turnkeep/runtime'
import { Effect } from 'effect'
import type { Lapse } from '../../access/standing.ts'
import { findLapseOfTurn } from '../../access/standing.ts'
import { query, retryWhileUnavailable } from '../database/store.ts'
import { steering } from '../intake/placement.ts'
import type { NodeServices } from '../node/node.ts'
import { ActiveConfig } from '../node/node.ts'
import type { History } from '../transcript/histories.ts'
import { Histories } from '../transcript/histories.ts'
import type { LockedConversation } from '../turns/locked-conversation.ts'
import type { Conclusion } from '../turns/transitions.ts'
import type { TurnWriter } from './turn-writer.ts'

type Failure = Extract<Conclusion, { status: 'failed' }>

/** How a turn ends whose authority no longer stands. */
export function failureOfLapse(lapse: Lapse, { agent, workspaceId }: ClaimedTurn): Failure {
  if (lapse === 'agentRemoved') {
    const error = {
      code: 'agent_missing',
      detail: 'This conversation’s agent is no longer available.',
    } as const
    return {
      status: 'failed',
      error,
      diagnosis: `The runtime’s config has no agent "${agent}" in the workspace "${workspaceId}".`,
    }
  }
  const diagnosis = {
    personDisabled: 'The person for whom the turn runs is disabled.',
    notLetIn: 'The runtime’s config no longer lets the sender in on their surface.',
    tokenEnded:
      'The token that the turn was asked for with was revoked, has expired or does not reach the agent.',
  }[lapse]
  return {
    status: 'failed',
    error: { code: 'access_ended', detail: 'Whoever asked for this no longer has access.' },
    diagnosis,
  }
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
}

/** Ends the turn inside the transaction that found its authority lapsed. */
async function failForLapse(
  conversation: LockedConversation,
  turn: TurnRow,
  claimed: ClaimedTurn,
  lapse: Lapse,
): Promise<Failure> {
  const outcome = failureOfLapse(lapse, claimed)
  await conversation.move(turn, { type: 'settled', outcome })
  return outcome
}

function giveUp({ error, diagnosis }: Failure): Effect.Effect<never, TurnLost> {
  return Effect.andThen(
    Effect.logWarning('Turn failed', { code: error.code, detail: diagnosis }),
    Effect.fail(new TurnLost()),
  )
}

/** The check of `takeInput` by itself, for a further model call within one step: a retry, a fallback or a summary. */
export const confirmAuthority = Effect.fnUntraced(function* ({
  turn: claimed,
  write,
}: TurnWriter): Effect.fn.Return<void, TurnLost, ActiveConfig> {
  const { config } = yield* ActiveConfig
  const failure = yield* write(
    async (conversation, turn, lapse) => lapse && failForLapse(conversation, turn, claimed, lapse),
    (db: Sql) => findLapseOfTurn(db, claimed, claimed, config),
  )
  if (failure) return yield* giveUp(failure)
})

/** Fails with `TurnLost` also after it has itself sent the turn back to the queue, or ended it. */
export const takeInput = Effect.fnUntraced(function* (
  { turn: claimed, write }: TurnWriter,
  types: readonly EventType[],
): Effect.fn.Return<Progress, TurnLost, NodeServices | Histories> {
  const [active, histories] = [yield* ActiveConfig, yield* Histories]
  let history: History | undefined
  const taken = yield* write(
    async (conversation, turn, [pause, lapse]) => {
      if (pause) return void (await conversation.move(turn, { type: 'agentPaused' }))
      const { db, row } = conversation
      const open = turn.steps === 0 ? [] : await readOpenActions(db, turn)
      // Open actions come first: admission denies each, which records why it did not run.
      if (lapse && open.length === 0) return failForLapse(conversation, turn, claimed, lapse)
      conversation.readAfterCommit(
        (reader) => histories.read(reader, row, types),
        (answer) => {
          history = answer
        },
      )
      await takeMessages(conversation, turn, open.length > 0)
      const actions = open.map((action) => ({ ...action, arguments: action.arguments ?? {} }))
      return { row, steps: turn.steps, schemaViolations: turn.misfits, actions }
    },
    (db: Sql) => Promise.all([findPause(db, claimed), findLapseOfTurn(db, claimed, claimed, active.config)]),
  )
  if (!taken) return yield* new TurnLost()
  if ('error' in taken) return yield* giveUp(taken)
  const { row, ...progress } = taken
  while (!history) history = yield* retryWhileUnavailable(query((db) => histories.read(db, row, types)))
  return { ...progress, pins: row.pins, ...history }
})
