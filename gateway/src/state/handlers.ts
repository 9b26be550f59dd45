import { type ConversationState, findAgent } from '@turnkeep/contracts'
import { type ConversationRow, insertAudit, lockConversation, readEvents, type Sql } from '@turnkeep/db'
import { Effect } from 'effect'
import type { Handlers } from '../api/handler.ts'
import { changeConversation } from '../conversations/locked.ts'
import { openConversation } from '../conversations/reading.ts'
import { Self } from '../node/self.ts'
import { notFound, refuse } from '../refusal.ts'
import { query, transaction } from '../store.ts'
import { pin } from './pins.ts'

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

export const stateHandlers: Handlers<'state.get' | 'state.pin'> = {
  'state.get': (caller, { id }) =>
    Effect.flatMap(openConversation(caller, id), (row) => query((db) => stateOf(db, row))),

  'state.pin': Effect.fnUntraced(function* (caller, { id, key, value }) {
    const seen = yield* openConversation(caller, id)
    const agent = findAgent((yield* Self).config, seen.agent)
    if (!agent) return yield* refuse('unknown_agent', 'This conversation’s agent is no longer in the config.')
    return yield* transaction(async (unit) => {
      const row = await lockConversation(unit.tx, seen)
      if (!row) throw notFound('conversation', id)
      const by = caller.principal
      const pins = await changeConversation(unit, row, (conversation) =>
        pin(conversation, agent, null, { key, value, by }),
      )
      if (typeof pins === 'string') throw refuse('too_large', pins)
      await insertAudit(unit.later, {
        workspaceId: row.workspaceId,
        actor: by,
        what: 'state.pinned',
        target: row.id,
        detail: {},
      })
      return stateOf(unit.tx, { ...row, pins })
    })
  }),
}
