import { sql } from 'kysely'
import type { Sql } from '../tables.ts'

export interface PendingJob {
  payload: unknown
  dueAt: Date
}

/** The jobs of this name that have not run, and whose payload contains `part`. One that is running now is among them. */
export async function pendingJobs(
  db: Sql,
  workspaceId: string,
  name: string,
  part: object,
): Promise<PendingJob[]> {
  const { rows } = await sql<PendingJob>`
    select data->'payload' as payload, start_after as due_at from turnkeep_queue.job
    where name = 'errands' and data @> ${{ name, workspaceId, payload: part }}::jsonb order by start_after`.execute(
    db,
  )
  return rows
}
