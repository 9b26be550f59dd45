import { eventTypesIn, type inspectionOperations, type Timeline } from '@turnkeep/contracts'
import {
  findCall,
  findTurn,
  isUuid,
  listActions,
  listCalls,
  listTurns,
  outlineTurns,
  readResponseSeqs,
  readTree,
  readTurnEvents,
  readTurnMessages,
  type Sql,
  sumTurn,
  type TurnWithReply,
} from '@turnkeep/db'
import { Effect } from 'effect'
import { notFound } from '../../access/refusal.ts'
import { visibleTo } from '../../access/visibility.ts'
import { GatewayTools } from '../../core/actions/gateway-tool.ts'
import type { Handlers } from '../../core/api/handler.ts'
import { query, readAtOneMoment } from '../../core/database/store.ts'
import { auditOpening } from '../../core/feed/audit.ts'
import { openConversation, toConversation } from '../../core/feed/conversations.ts'
import { readTurn, toTurn } from '../../core/feed/turns.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { readInConversation } from '../conversations/read.ts'
import { rebuildPrompt } from './prompt.ts'
import { episodesOf, modelSpansOf, phasesOf, toolSpanOf } from './spans.ts'

const MAX_BELOW = 500
/** Far more calls or actions than the step limit lets a turn make. */
const ALL = { limit: 10_000 }
const TIMED_EVENTS = eventTypesIn(['activity', 'diagnostic'])

async function timelineOf(db: Sql, row: TurnWithReply): Promise<Timeline> {
  const turn = toTurn(row)
  const events = await readTurnEvents(db, row, TIMED_EVENTS)
  const taken = events.flatMap(({ type, data }) => (type === 'turn.input' ? data.messages : []))
  const actions = await listActions(db, { workspaceId: row.workspaceId }, { turnId: row.id }, ALL)
  // The sort is stable, so of spans that begin in one commit, those that hold or cause others come first.
  const spans = [
    ...phasesOf(turn, events),
    ...modelSpansOf((await listCalls(db, row, ALL)).items, await readResponseSeqs(db, row)),
    ...actions.items.map(toolSpanOf),
    ...episodesOf(events),
  ].sort((a, b) => Date.parse(a.startedAt) - Date.parse(b.startedAt))
  return { turn, spans, messages: await readTurnMessages(db, row, taken), ...(await sumTurn(db, row)) }
}

export const inspectionHandlers: Handlers<keyof typeof inspectionOperations> = {
  'conversations.outline': (caller, { id, ...paging }) =>
    readInConversation(caller, id, async (db, conversation) => {
      const { items, next } = await listTurns(db, conversation, paging)
      const ids = items.map((row) => row.id)
      const outlines = await outlineTurns(db, conversation.workspaceId, ids)
      const byId = new Map(outlines.map((outline) => [outline.id, outline]))
      const turns = items.map(toTurn).flatMap(({ reply, output, evidence, ...turn }) => {
        const outline = byId.get(turn.id)
        return outline ? [{ ...turn, ...outline }] : []
      })
      return { items: turns, next }
    }),

  'conversations.tree': Effect.fnUntraced(function* (caller, { id }) {
    const conversation = yield* openConversation(caller, id)
    const rows = yield* query((db) =>
      readTree(db, visibleTo(caller, 'conversation'), conversation, MAX_BELOW + 2),
    )
    const items = rows
      .slice(0, MAX_BELOW + 1)
      .map(({ opening, status, spent, ...row }) => ({ ...toConversation(row), opening, status, spent }))
    return { items, more: rows.length > items.length }
  }),

  'turns.timeline': Effect.fnUntraced(function* (caller, { id }) {
    const { turn, timeline } = yield* readAtOneMoment(async (db) => {
      const turn = await findTurn(db, visibleTo(caller, 'conversation'), id)
      if (!turn) throw notFound('turn', id)
      return { turn, timeline: await timelineOf(db, turn) }
    })
    yield* auditOpening(caller, { ...turn, id: turn.conversationId })
    return timeline
  }),

  'calls.prompt': Effect.fnUntraced(function* (caller, { id, callId }) {
    const [{ secrets }, { resultClasses }] = [yield* ActiveConfig, yield* GatewayTools]
    const turn = yield* readTurn(caller, id)
    return yield* readInConversation(caller, turn.conversationId, async (db, conversation) => {
      const call = isUuid(callId)
        ? await findCall(db, { id: callId, workspaceId: turn.workspaceId })
        : undefined
      if (call?.turnId !== turn.id) throw notFound('model call', callId)
      return rebuildPrompt(db, caller, conversation, call, { secrets, resultClasses })
    })
  }),
}
