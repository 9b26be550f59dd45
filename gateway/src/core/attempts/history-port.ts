/** The part of `TurnHost` that reads a turn's history, and keeps the record of what its prompts withhold. */
import type { AgentConfig, EventType } from '@turnkeep/contracts'
import type { ConversationRow, Sql } from '@turnkeep/db'
import { isCurrent } from '@turnkeep/db'
import { hasWithholdingChanged, type Progress, type TurnHost } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { KnownStates } from '../database/known-states.ts'
import { query, retryWhileUnavailable } from '../database/store.ts'
import type { NodeServices } from '../node/node.ts'
import { ActiveConfig } from '../node/node.ts'
import { Histories, type History } from '../transcript/histories.ts'
import { findHindrance } from './hindrances.ts'
import { commitInput, progressOf, takePendingMessages, turnWhoseInputCanWait } from './take-input.ts'
import type { TurnWriter } from './turn-writer.ts'

interface HistoryPort extends Pick<TurnHost, 'takeInput' | 'rereadHistory'> {
  /** For the write that starts a model call. If what is withheld has changed, that write records it first. */
  recordingWithheld(starting: TurnWriter): TurnWriter
}

/** `wasJustAccepted` means that intake claimed the turn, and so has just found nothing in its way. */
export const createHistoryPort = Effect.fnUntraced(function* (
  writer: TurnWriter,
  agent: AgentConfig,
  wasJustAccepted: boolean,
): Effect.fn.Return<HistoryPort, never, NodeServices | Histories> {
  const withServices = Effect.setContext(yield* Effect.context<NodeServices>())
  const [histories, states, active] = [yield* Histories, yield* KnownStates, yield* ActiveConfig]
  const { id: turnId, agent: name, conversationId, workspaceId } = writer.turn
  const reader = { name, collections: agent.knowledge }
  let latest: { row: ConversationRow; types: readonly EventType[]; read: History } | undefined
  let unrecorded: string[] | undefined

  function keep(row: ConversationRow, types: readonly EventType[], read: History): History {
    latest = { row, types, read }
    unrecorded = hasWithholdingChanged(read.history, read.withheld) ? read.withheld : undefined
    return read
  }

  const readStored = Effect.fnUntraced(function* (row: ConversationRow, types: readonly EventType[]) {
    let read: History | undefined
    while (!read) read = yield* retryWhileUnavailable(query((db) => histories.read(db, row, types, reader)))
    return keep(row, types, read)
  })

  /** The turn's progress as it will be once the deferred changes are committed. Undefined if the input needs a commit now. */
  async function previewProgress(db: Sql, types: readonly EventType[]): Promise<Progress | undefined> {
    const state = states.get({ id: conversationId, workspaceId })
    const turn = state && turnWhoseInputCanWait(state, writer)
    if (!turn) return undefined
    const { row, actions } = state
    const isOpen = (id: string): boolean => actions.some((action) => action.id === id)
    const results = writer
      .deferred()
      .flatMap(({ result }) => (result && isOpen(result.actionId) ? [result] : []))
    // The step's calls are yet to run. Nothing is taken in before them, and admission checks all the rest.
    if (actions.length > results.length)
      return latest && { ...progressOf(row, turn, actions), ...latest.read }

    const [read, isUnchanged, hindrance] = await Promise.all([
      histories.read(db, row, types, reader, { turnId, messages: turn.pending, results }),
      isCurrent(db, state),
      // The reservation checks this too. But recall comes before that, and may ask a model for an embedding.
      !latest && !wasJustAccepted && findHindrance(db, writer.turn, active.config),
    ])
    if (!read || !isUnchanged || hindrance) return undefined
    return { ...progressOf(row, turn, []), ...keep(row, types, read) }
  }

  return {
    takeInput: Effect.fnUntraced(function* (types) {
      const isFirst = !latest
      const deferred = yield* retryWhileUnavailable(query((db) => previewProgress(db, types)))
      if (deferred && isFirst) yield* writer.defer(takePendingMessages)
      if (deferred) return deferred
      const { row, input } = yield* commitInput(writer)
      return { ...input, ...(yield* readStored(row, types)) }
    }, withServices),

    rereadHistory: Effect.fnUntraced(function* () {
      if (!latest) throw new Error('No input has been taken yet')
      yield* writer.commitDeferred
      return yield* readStored(latest.row, latest.types)
    }, withServices),

    recordingWithheld(starting) {
      const ids = unrecorded
      unrecorded = undefined
      if (!ids) return starting
      let isRecorded = false
      return {
        ...starting,
        write: (change) =>
          starting.write((conversation, turn) => {
            // A reservation that has to wait for room is written again and again.
            if (!isRecorded) conversation.append({ type: 'context.withheld', turnId, data: { ids } })
            conversation.afterCommit(() => {
              isRecorded = true
            })
            return change(conversation, turn)
          }),
      }
    },
  }
})
