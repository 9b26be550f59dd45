import { type ConversationState, findAgent } from '@turnkeep/contracts'
import { type ConversationRow, insertAudit, lockConversation, readEvents, type Sql } from '@turnkeep/db'
import { Effect } from 'effect'
import { notFound, refuse } from '../../access/refusal.ts'
import type { Handlers } from '../../core/api/handler.ts'
import { query, transaction } from '../../core/database/store.ts'
import type { Feature } from '../../core/feature.ts'
import { openConversation } from '../../core/feed/conversations.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { changeConversation } from '../../core/turns/locked-conversation.ts'
import { historySearch } from './history-search.ts'
import { setPin, stateSet } from './pins.ts'

/** The row names its checkpoint event, and a later compaction adds a new one, so these two reads always agree. */
async function stateOf(db: Sql, row: ConversationRow): Promise<ConversationState> {
  const { pins, checkpointSeq } = row
  if (checkpointSeq === null) return { pins, checkpoint: null }
  const [event] = (
    await readEvents(db, row, { after: checkpointSeq - 1, limit: 1, types: ['state.checkpoint'] })
  ).events
  if (event?.type !== 'state.checkpoint') return { pins, checkpoint: null }
  const { through, reason, summary } = event.data
  return { pins, checkpoint: { through, reason, summary } }
}

const stateHandlers: Handlers<'state.get' | 'state.pin'> = {
  'state.get': (caller, { id }) =>
    Effect.flatMap(openConversation(caller, id), (row) => query((db) => stateOf(db, row))),

  'state.pin': Effect.fnUntraced(function* (caller, { id, key, value }) {
    const visible = yield* openConversation(caller, id)
    const agent = findAgent((yield* ActiveConfig).config, visible.agent)
    if (!agent) return yield* refuse('unknown_agent', 'This conversation’s agent is no longer in the config.')
    return yield* transaction(async (tx) => {
      const row = await lockConversation(tx.db, visible)
      if (!row) throw notFound('conversation', id)
      const by = caller.principal
      const pins = await changeConversation(tx, row, (conversation) =>
        setPin(conversation, agent, null, { key, value, by }),
      )
      if (typeof pins === 'string') throw refuse('too_large', pins)
      await insertAudit(tx.buffered, {
        workspaceId: row.workspaceId,
        actor: by,
        what: 'state.pinned',
        target: row.id,
        detail: {},
      })
      return stateOf(tx.db, { ...row, pins })
    })
  }),
}

/** Keeps a conversation's pinned facts and summary across compaction, and searches the part that was summarised. */
export const stateFeature: Feature<keyof typeof stateHandlers> = {
  handlers: stateHandlers,
  tools: [stateSet, historySearch],
}
