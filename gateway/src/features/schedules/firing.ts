/** Every gateway fires schedules. A due time, its run and its turn commit together, so it fires once. */
import type { Config } from '@turnkeep/contracts'
import { databaseTime, type ScheduleRef, upcomingSchedules } from '@turnkeep/db'
import { Effect, Layer } from 'effect'
import { query, type Store, type Transaction, transaction } from '../../core/database/store.ts'
import type { Hints } from '../../core/hints/hints.ts'
import { Self } from '../../core/node/node.ts'
import { unlessHeld } from '../../core/node/status.ts'
import { logFailures } from '../../core/node/worker.ts'
import { onceWorkIsDue, type Workload } from '../../core/node/workload.ts'
import { Precedence } from '../config-precedence/feature.ts'
import { catchUp } from './catch-up.ts'
import { change, dueAt, lockToRun } from './locked.ts'
import { addRun, recordMisses } from './runs.ts'

const POLL_MS = 1000
/** For a schedule that another transaction holds. */
const BUSY_MS = 200
const BATCH = 200
const AT_ONCE = 4

/** False if it is busy, or if another gateway was first. */
async function fire(tx: Transaction, ref: ScheduleRef, config: Config): Promise<boolean> {
  const schedule = await lockToRun(tx, ref, { skipLocked: true })
  if (!schedule?.row.nextAt) return false
  const { timing, missed: policy, overlap, nextAt } = schedule.row
  const { missed, run, next } = catchUp(timing, policy, nextAt, await databaseTime(tx.db))
  if (missed.length + run.length === 0) return false
  await change(schedule, dueAt(next))
  await recordMisses(schedule, missed)
  const { status } = schedule.row
  for (const time of run) {
    // Runs that catch up together would otherwise skip or replace each other.
    await addRun(schedule, { dueAt: time }, config, run.length > 1 && overlap !== 'allow' ? 'queue' : overlap)
    if (schedule.row.status !== status) break
  }
  return true
}

const round = Effect.gen(function* () {
  const { config } = yield* Self
  let pauseMs = POLL_MS
  // Its config may lack the agents and workflows of the newer one's schedules.
  if ((yield* Precedence).isBehind()) return yield* Effect.sleep(pauseMs)
  const attend = Effect.fnUntraced(function* (ref: ScheduleRef & { waitMs: number }) {
    const hasFired = ref.waitMs <= 0 && (yield* transaction((tx) => fire(tx, ref, config)))
    pauseMs = Math.min(pauseMs, hasFired ? 0 : ref.waitMs > 0 ? Math.ceil(ref.waitMs) : BUSY_MS)
  })
  const attendAll = Effect.flatMap(
    query((db) => upcomingSchedules(db, POLL_MS, BATCH)),
    (upcoming) =>
      Effect.forEach(upcoming, (ref) => logFailures(`Firing the schedule ${ref.id}`, attend(ref)), {
        concurrency: AT_ONCE,
      }),
  )
  yield* logFailures('Looking for due schedules', unlessHeld(attendAll))
  yield* Effect.sleep(pauseMs)
})

export const scheduler: Layer.Layer<never, never, Store | Hints | Self | Precedence | Workload> =
  Layer.effectDiscard(Effect.forkScoped(Effect.forever(onceWorkIsDue(round))))
