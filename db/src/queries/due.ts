import { sql } from 'kysely'
import { compiled } from '../sql.ts'
import type { Sql } from '../tables.ts'

/** Each subquery reads only the first entry of an index, whatever the planner's statistics say. */
const selectDue = compiled(
  (_, { withinMs }: { withinMs: number }) => sql`
    select where (select node_id from turnkeep.turns where node_id is not null order by node_id limit 1) is not null
      or now() + ${withinMs} * interval '1 ms' >= least(
        (select min(created_at) from turnkeep.turns where status = 'queued'),
        (select min(wake_at) from turnkeep.turns),
        (select min(deadline_at) from turnkeep.actions),
        (select min(next_at) from turnkeep.schedules),
        (select min(start_after) from turnkeep_queue.job
          where name = 'errands' and state = 'created' and not blocked),
        (select min(created_on) from turnkeep_queue.job where name = 'turns'),
        (select min(created_on) from turnkeep_queue.job where name = 'suspects'))`,
)

/** Whether any turn is queued or running, or any job, pause, deadline or schedule falls due within `withinMs`. */
export async function isAnythingDue(db: Sql, withinMs: number): Promise<boolean> {
  return (await selectDue(db, { withinMs })).length > 0
}
