import type { ModelCall } from '@turnkeep/contracts'
import { mapList } from '@turnkeep/contracts'
import { type CallRow, listCalls, sumByDay } from '@turnkeep/db'
import { Effect } from 'effect'
import { visibleTo } from '../../access/visibility.ts'
import type { Handlers } from '../../core/api/handler.ts'
import { query } from '../../core/database/store.ts'
import { readTurn } from '../../core/feed/turns.ts'

export function toCall(row: CallRow): ModelCall {
  const { id, turnId, purpose, model, status, inputTokens, outputTokens, cacheReadTokens, cost, report } = row
  const spend = { inputTokens, outputTokens, cacheReadTokens, cost }
  return { id, turnId, purpose, model, status, ...spend, report, createdAt: row.createdAt.toISOString() }
}

export const usageHandlers: Handlers<'calls.list' | 'usage.list'> = {
  'calls.list': Effect.fnUntraced(function* (caller, { id, ...paging }) {
    const turn = yield* readTurn(caller, id)
    return mapList(toCall)(yield* query((db) => listCalls(db, turn, paging)))
  }),

  'usage.list': (caller, { days, workspace }) =>
    query(async (db) => ({
      items: await sumByDay(db, visibleTo(caller, 'agentData', workspace), days),
      next: null,
    })),
}
