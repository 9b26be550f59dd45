/** Counts of turns. They name no conversation, so private ones are counted for everyone. */
import type { Stats, TurnFigures } from '@turnkeep/contracts'
import { type RawBuilder, sql } from 'kysely'
import type { Sql } from '../tables.ts'
import type { Visibility } from '../visibility.ts'
import { inWorkspace, visibleRows } from '../visibility.ts'

export interface Buckets {
  count: number
  hours: number
  /** In minutes. A bucket starts at this zone's midnight. */
  utcOffset: number
}

const HOUR_MS = 3_600_000
const NO_TURNS: TurnFigures = { completed: 0, failed: 0, cancelled: 0, medianMs: null, p95Ms: null }

const counted = (status: string): RawBuilder<number> =>
  sql`(count(*) filter (where status = ${status}))::integer as ${sql.ref(status)}`

/** Counts only turns with one attempt: a turn that waited for a person would say nothing of the system's speed. */
const latency = (share: number): RawBuilder<number> => sql`
  percentile_disc(${share}::float8) within group (order by extract(epoch from ended_at - created_at)::float8 * 1000)
    filter (where status = 'completed' and attempt = 1)`

function turnsOf(visibility: Visibility): RawBuilder<unknown> {
  const inVisibleConversation = visibility.anyOf
    ? sql`conversation_id in (select id from turnkeep.conversations where ${visibleRows(visibility, 'conversations')})`
    : sql`true`
  return sql`turnkeep.turns where ${inWorkspace('turns', visibility.workspaceId)} and ${inVisibleConversation}`
}

export async function readStats(
  db: Sql,
  visibility: Visibility,
  { count, hours, utcOffset }: Buckets,
): Promise<Stats> {
  const now = await sql<Stats['open'] & { at: Date }>`
    select now() as at, ${counted('queued')}, ${counted('running')}, ${counted('waiting')}
    from ${turnsOf(visibility)} and ended_at is null`.execute(db)
  const { at, ...open } = now.rows[0] ?? { at: new Date(), queued: 0, running: 0, waiting: 0 }

  const [width, shift] = [hours * HOUR_MS, utcOffset * 60_000]
  const start = (Math.floor((Number(at) + shift) / width) - count + 1) * width - shift
  const ended = sql`${turnsOf(visibility)} and ended_at between ${new Date(start)} and ${at}`
  const figures = await sql<TurnFigures & { bucket: number | null }>`
    select bucket, ${counted('completed')}, ${counted('failed')}, ${counted('cancelled')},
      ${latency(0.5)} as median_ms, ${latency(0.95)} as p95_ms
    from (
      select status, attempt, created_at, ended_at,
        floor((extract(epoch from ended_at) * 1000 - ${start}::bigint) / ${width}::bigint)::integer as bucket
      from ${ended}
    ) as turns group by rollup (bucket)`.execute(db)
  const failures = await sql<Stats['failures'][number]>`
    select error->>'code' as code, count(*)::integer as count from ${ended} and status = 'failed'
    group by 1 order by 2 desc, 1`.execute(db)

  const byBucket = new Map(figures.rows.map(({ bucket, ...rest }) => [bucket, rest]))
  const buckets = Array.from({ length: count }, (_, index) => ({
    at: new Date(start + index * width).toISOString(),
    ...(byBucket.get(index) ?? NO_TURNS),
  }))
  return { open, total: byBucket.get(null) ?? NO_TURNS, buckets, failures: failures.rows }
}
