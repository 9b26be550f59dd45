/**
 * The scheduler, which runs on every gateway. Advancing a due time, recording its run and creating its turn are one
 * transaction, so each due time fires once.
 */
import type { Config } from '@turnkeep/contracts'
import { databaseTime, type ScheduleRef, upcomingSchedules } from '@turnkeep/db'
import type { Scope } from 'effect'
import { Effect } from 'effect'
import { query, type Transaction, transaction } from '../../core/database/store.ts'
import type { NodeServices } from '../../core/node/node.ts'
import { ActiveConfig, NodeStatus } from '../../core/node/node.ts'
import { logFailures, startWorker } from '../../core/node/worker.ts'
import { onceWorkIsDue, type Workload } from '../../core/node/workload.ts'
import { Precedence } from '../config-precedence/feature.ts'
import { catchUp } from './catch-up.ts'
import { dueAt, lockToRun, patchSchedule } from './locked.ts'
import { addRun, recordMisses } from './runs.ts'

const POLL_MS = 1000
/** How soon to try again when another transaction has locked a schedule. */
const LOCKED_RETRY_MS = 200
const BATCH_SIZE = 200
const MAX_CONCURRENT_FIRINGS = 4

/** False if the schedule is locked, or if another gateway has already fired it. */
async function fire(tx: Transaction, ref: ScheduleRef, config: Config): Promise<boolean> {
  const schedule = await lockToRun(tx, ref, { skipLocked: true })
  if (!schedule?.row.nextAt) return false
  const { timing, missed: policy, overlap, nextAt } = schedule.row
  const { missed, run, next } = catchUp(timing, policy, nextAt, await databaseTime(tx.db))
  if (missed.length + run.length === 0) return false
  await patchSchedule(schedule, dueAt(next))
  await recordMisses(schedule, missed)
  const { status } = schedule.row
  for (const time of run) {
    // Runs that catch up together would otherwise skip or replace each other.
    await addRun(schedule, { dueAt: time }, config, run.length > 1 && overlap !== 'allow' ? 'queue' : overlap)
    if (schedule.row.status !== status) break
  }
  return true
}

export const startScheduler: Effect.Effect<void, never, NodeServices | Precedence | Workload | Scope.Scope> =
  Effect.gen(function* () {
    const [active, precedence] = [yield* ActiveConfig, yield* Precedence]
    /** Each run shortens this to the time until the next schedule is due. */
    let pauseMs = POLL_MS
    const fireIfDue = Effect.fnUntraced(function* (ref: ScheduleRef & { waitMs: number }) {
      const hasFired = ref.waitMs <= 0 && (yield* transaction((tx) => fire(tx, ref, active.config)))
      pauseMs = Math.min(pauseMs, hasFired ? 0 : ref.waitMs > 0 ? Math.ceil(ref.waitMs) : LOCKED_RETRY_MS)
    })
    const fireAllDue = Effect.gen(function* () {
      pauseMs = POLL_MS
      // This gateway's config may lack the agents and workflows that a newer config's schedules need.
      if (precedence.isBehind() || (yield* NodeStatus).restrictions.isHeld) return
      const upcoming = yield* query((db) => upcomingSchedules(db, POLL_MS, BATCH_SIZE))
      yield* Effect.forEach(upcoming, (ref) => logFailures(`Firing the schedule ${ref.id}`, fireIfDue(ref)), {
        concurrency: MAX_CONCURRENT_FIRINGS,
      })
    })
    const pause = Effect.suspend(() => Effect.sleep(pauseMs))
    yield* startWorker({ name: 'Looking for due schedules', run: onceWorkIsDue(fireAllDue), pause })
  })
