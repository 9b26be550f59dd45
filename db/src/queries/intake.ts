/** What intake locks and reads before it decides about a message. */
import type { SelectQueryBuilder } from 'kysely'
import { compiled } from '../sql.ts'
import { decodeTerms } from '../stored-authority.ts'
import type { Sql, Tables } from '../tables.ts'
import type { ConversationRow } from './conversations.ts'
import type { TurnRow } from './turns.ts'

export type ConversationTarget = { workspaceId: string } & ({ id: string } | { key: string })

export interface LockedForArrival {
  row: ConversationRow
  /** The conversation's turns that have not ended, in order. */
  open: TurnRow[]
  isPaused: boolean
}

function locked(tx: Sql, target: ConversationTarget): SelectQueryBuilder<Tables, 'conversations', object> {
  return tx
    .selectFrom('conversations')
    .where((where) => where.and(target))
    .forNoKeyUpdate()
}

const lockRow = compiled((tx, target: ConversationTarget) => locked(tx, target).selectAll())

// This locks the conversation too, since another transaction may have created it after `lockRow` ran.
const lockOpen = compiled((tx, target: ConversationTarget) =>
  tx
    .selectFrom('turns')
    .selectAll()
    .where('conversationId', '=', locked(tx, target).select('id'))
    .where('endedAt', 'is', null)
    .orderBy('firstSeq')
    .forNoKeyUpdate(),
)

const selectPaused = compiled((tx, { workspaceId }: { workspaceId: string }) =>
  tx.selectFrom('pausedAgents').select('agent').where('workspaceId', '=', workspaceId),
)

/** One round trip. Undefined if there is no such conversation. */
export async function lockForArrival(
  tx: Sql,
  target: ConversationTarget,
): Promise<LockedForArrival | undefined> {
  const [[row], open, paused] = await Promise.all([
    lockRow(tx, target),
    lockOpen(tx, target),
    selectPaused(tx, { workspaceId: target.workspaceId }),
  ])
  if (!row || row.expired) return undefined
  return { row, open: open.map(decodeTerms), isPaused: paused.some(({ agent }) => agent === row.agent) }
}
