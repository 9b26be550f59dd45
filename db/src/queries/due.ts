import { sql } from 'kysely'
import type { Sql } from '../tables.ts'

/**
 * Whether any turn is queued or running, or any job, pause, deadline or schedule falls due within `withinMs`.
 * Each part reads the edge of an index, whatever the planner believes.
 */
export async function isAnythingDue(db: Sql, withinMs: number): Promise<boolean> {
  const { rows } = await sql`
    select where (select node_id from turnkeep.turns where node_id is not null order by node_id limit 1) is not null
      or now() + ${withinMs} * interval '1 ms' >= least(
        (select min(created_at) from turnkeep.turns where status = 'queued'),
        (select min(wake_at) from turnkeep.turns),
        (select min(deadline_at) from turnkeep.actions),
        (select min(next_at) from turnkeep.schedules),
        (select min(start_after) from turnkeep_queue.job
          where name = 'errands' and state = 'created' and not blocked),
        (select min(created_on) from turnkeep_queue.job where name = 'turns'),
        (select min(created_on) from turnkeep_queue.job where name = 'suspects'))`.execute(db)
  return rows.length > 0
}
