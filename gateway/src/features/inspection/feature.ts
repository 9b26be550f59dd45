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
import type { Feature } from '../../core/feature.ts'
import { auditOpening } from '../../core/feed/audit.ts'
import { openConversation, readInConversation, toConversation } from '../../core/feed/conversations.ts'
import { readTurn, toTurn } from '../../core/feed/turns.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { rebuildPrompt } from './prompt.ts'
import { eventSpansOf, modelSpansOf, phaseSpansOf, toolSpanOf } from './spans.ts'

/** How many conversations a tree shows below its root. */
const MAX_DESCENDANTS = 500
/** Far more calls or actions than the step limit lets a turn make. */
const ALL_ROWS = { limit: 10_000 }
const TIMELINE_EVENT_TYPES = eventTypesIn(['activity', 'diagnostic'])

async function timelineOf(db: Sql, row: TurnWithReply): Promise<Timeline> {
  const turn = toTurn(row)
  const events = await readTurnEvents(db, row, TIMELINE_EVENT_TYPES)
  const inputSeqs = events.flatMap(({ type, data }) => (type === 'turn.input' ? data.messages : []))
  const actions = await listActions(db, { workspaceId: row.workspaceId }, { turnId: row.id }, ALL_ROWS)
  // The sort is stable. So among spans that begin in one commit, a span comes before those that it contains or causes.
  const spans = [
    ...phaseSpansOf(turn, events),
    ...modelSpansOf((await listCalls(db, row, ALL_ROWS)).items, await readResponseSeqs(db, row)),
    ...actions.items.map(toolSpanOf),
    ...eventSpansOf(events),
  ].sort((a, b) => Date.parse(a.startedAt) - Date.parse(b.startedAt))
  return { turn, spans, messages: await readTurnMessages(db, row, inputSeqs), ...(await sumTurn(db, row)) }
}

const inspectionHandlers: Handlers<keyof typeof inspectionOperations> = {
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
      readTree(db, visibleTo(caller, 'conversation'), conversation, MAX_DESCENDANTS + 2),
    )
    const items = rows
      .slice(0, MAX_DESCENDANTS + 1)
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

/** Shows operators how a turn went: its timeline, its tree of children, and the prompts that were sent. */
export const inspectionFeature: Feature<keyof typeof inspectionHandlers> = {
  handlers: inspectionHandlers,
}
