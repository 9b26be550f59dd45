/** How much work waits and for how long, across all workspaces, for the metrics. It reads only open rows. */
import { sql } from 'kysely'
import type { Sql } from '../tables.ts'

export interface Backlog {
  kind: 'queue' | 'turns' | 'approvals' | 'outbox' | 'alerts'
  workspace: string
  /** Empty for a kind that is not split by status. */
  status: string
  count: number
  oldestSeconds: number
}

export async function readBacklogs(db: Sql): Promise<Backlog[]> {
  const { rows } = await sql<Backlog>`
    select kind, workspace, status, count(*)::integer as count,
      greatest(0, extract(epoch from now() - min(since)))::float8 as oldest_seconds
    from (
      select 'queue', group_id, '', created_on from turnkeep_queue.job where name in ('turns', 'suspects')
      union all select 'turns', workspace_id, status, created_at from turnkeep.turns where ended_at is null
      union all select 'approvals', workspace_id, '', created_at from turnkeep.approvals where status = 'pending'
      union all select 'outbox', workspace_id, status, queued_at from turnkeep.deliveries
        where status in ('pending', 'dead')
      union all select 'alerts', workspace_id, '', created_at from turnkeep.alerts where closed_at is null
    ) as open (kind, workspace, status, since)
    group by 1, 2, 3`.execute(db)
  return rows
}
