/** The part of `TurnHost` that reads a turn's history, and keeps the record of what its prompts withhold. */
import type { AgentConfig, EventType } from '@turnkeep/contracts'
import type { ConversationRow } from '@turnkeep/db'
import { hasWithholdingChanged, type TurnHost } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { query, retryWhileUnavailable } from '../database/store.ts'
import type { NodeServices } from '../node/node.ts'
import { Histories, type History } from '../transcript/histories.ts'
import { takeInput } from './take-input.ts'
import type { TurnWriter } from './turn-writer.ts'

interface HistoryPort extends Pick<TurnHost, 'takeInput' | 'rereadHistory'> {
  /** For the write that starts a model call. If what is withheld has changed, that write records it first. */
  recordingWithheld(starting: TurnWriter): TurnWriter
}

export const createHistoryPort = Effect.fnUntraced(function* (
  writer: TurnWriter,
  agent: AgentConfig,
): Effect.fn.Return<HistoryPort, never, NodeServices | Histories> {
  const withServices = Effect.provideContext(yield* Effect.context<NodeServices>())
  const histories = yield* Histories
  const { id: turnId, agent: name } = writer.turn
  const reader = { name, collections: agent.knowledge }
  let latest: { row: ConversationRow; types: readonly EventType[] } | undefined
  let unrecorded: string[] | undefined

  /** `known` is what the commit's own round trip has read, if that was enough. */
  const readLatest = Effect.fnUntraced(function* (known: History | undefined) {
    if (!latest) throw new Error('No input has been taken yet')
    const { row, types } = latest
    let read = known
    while (!read) read = yield* retryWhileUnavailable(query((db) => histories.read(db, row, types, reader)))
    unrecorded = hasWithholdingChanged(read.history, read.withheld) ? read.withheld : undefined
    return read
  }, withServices)

  return {
    takeInput: Effect.fnUntraced(function* (types) {
      const { row, history, ...progress } = yield* takeInput(writer, (db, locked) =>
        histories.read(db, locked, types, reader),
      )
      latest = { row, types }
      return { ...progress, pins: row.pins, ...(yield* readLatest(history)) }
    }, withServices),
    rereadHistory: () => readLatest(undefined),
    recordingWithheld(starting) {
      const ids = unrecorded
      unrecorded = undefined
      if (!ids) return starting
      return {
        ...starting,
        write: (work, read) =>
          starting.write((conversation, turn, known) => {
            conversation.append({ type: 'context.withheld', turnId, data: { ids } })
            return work(conversation, turn, known)
          }, read),
      }
    },
  }
})
