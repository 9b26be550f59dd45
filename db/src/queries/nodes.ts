/** The nodes' reports on themselves. Nodes belong to no workspace. */
import type { NodeReport } from '@turnkeep/contracts'
import { sql } from 'kysely'
import { compiled } from '../sql.ts'
import type { Row, Sql } from '../tables.ts'
import type { Visibility } from '../visibility.ts'
import { visibleRows } from '../visibility.ts'

export type NodeView = Omit<Row<'nodes'>, 'unlockedAt'> & { isSilent: boolean; running: number }

export async function writeReport(db: Sql, id: string, report: NodeReport): Promise<void> {
  await db.updateTable('nodes').set({ report }).where('id', '=', id).execute()
}

const selectReported = compiled((db, { id }: { id: string }) =>
  db.selectFrom('nodes').select('id').where('id', '=', id).where('report', 'is not', null),
)

/** False after a node was declared dead, because it comes back with a new row. */
export async function hasReport(db: Sql, id: string): Promise<boolean> {
  return (await selectReported(db, { id })).length > 0
}

/** Oldest first. A node is silent once it has missed two heartbeats or lost its advisory lock. */
export function listNodes(db: Sql, visibility: Visibility): Promise<NodeView[]> {
  const isSilent = sql<boolean>`unlocked_at is not null or heartbeat_at < now() - interval '6 seconds'`
  const running = sql<number>`(
    select count(*)::integer from turnkeep.turns join turnkeep.conversations on conversations.id = conversation_id
    where node_id = nodes.id and ${visibleRows(visibility, 'conversations')})`
  return db
    .selectFrom('nodes')
    .select([
      'id',
      'role',
      'report',
      'startedAt',
      'heartbeatAt',
      isSilent.as('isSilent'),
      running.as('running'),
    ])
    .orderBy('startedAt')
    .execute()
}
