/** A restored database is held for as long as the table `hold` has its row. */
import type { PendingWork } from '@turnkeep/contracts'
import { sql } from 'kysely'
import type { Row, Sql } from '../tables.ts'
import { inWorkspace } from '../visibility.ts'

export type HoldRow = Pick<Row<'hold'>, 'backupAt' | 'restoredAt'>

export function findHold(db: Sql): Promise<HoldRow | undefined> {
  return db.selectFrom('hold').select(['backupAt', 'restoredAt']).executeTakeFirst()
}

/** Undefined if it was not held. */
export function releaseHold(tx: Sql): Promise<HoldRow | undefined> {
  return tx.deleteFrom('hold').returning(['backupAt', 'restoredAt']).executeTakeFirst()
}

export function countPendingWork(db: Sql, workspaceId: string | null): Promise<PendingWork> {
  const count = (table: string, condition: string) =>
    sql<number>`(select count(*)::int from ${sql.table(table)} where ${inWorkspace(table, workspaceId)} and ${sql.raw(condition)})`
  return db
    .selectNoFrom([
      count('turns', `ended_at is null and status <> 'waiting'`).as('queuedTurns'),
      count('turns', `ended_at is null and status = 'waiting'`).as('waitingTurns'),
      count('approvals', `status = 'pending'`).as('pendingApprovals'),
      count('actions', `status = 'approved'`).as('approvedActions'),
      count('actions', `status = 'unknown'`).as('unknownActions'),
      count('schedules', 'next_at <= now()').as('dueSchedules'),
      count('deliveries', `status = 'pending'`).as('pendingDeliveries'),
    ])
    .executeTakeFirstOrThrow()
}
