/** Every gateway fires schedules. A due time, its run and its turn commit together, so it fires once. */
import type { Config } from '@turnkeep/contracts'
import { databaseTime, type ScheduleRef, upcomingSchedules } from '@turnkeep/db'
import { Effect, Layer } from 'effect'
import type { Hints } from '../hints/hints.ts'
import { tolerate } from '../node/chores.ts'
import { unlessHeld } from '../node/restraints.ts'
import { Self } from '../node/self.ts'
import { onceThereIsWork, type Workload } from '../node/workload.ts'
import { Precedence } from '../reload/precedence.ts'
import { query, type Store, transaction, type Unit } from '../store.ts'
import { catchUp } from './catch-up.ts'
import { change, dueAt, lockToRun } from './locked.ts'
import { addRun, recordMisses } from './runs.ts'

const POLL_MS = 1000
/** For a schedule that another transaction holds. */
const BUSY_MS = 200
const BATCH = 200
const AT_ONCE = 4

/** False if it is busy, or if another gateway was first. */
async function fire(unit: Unit, ref: ScheduleRef, config: Config): Promise<boolean> {
  const schedule = await lockToRun(unit, ref, { skipLocked: true })
  if (!schedule?.row.nextAt) return false
  const { timing, missed: policy, overlap, nextAt } = schedule.row
  const { missed, run, next } = catchUp(timing, policy, nextAt, await databaseTime(unit.tx))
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
    const hasFired = ref.waitMs <= 0 && (yield* transaction((unit) => fire(unit, ref, config)))
    pauseMs = Math.min(pauseMs, hasFired ? 0 : ref.waitMs > 0 ? Math.ceil(ref.waitMs) : BUSY_MS)
  })
  const attendAll = Effect.flatMap(
    query((db) => upcomingSchedules(db, POLL_MS, BATCH)),
    (upcoming) =>
      Effect.forEach(upcoming, (ref) => tolerate(`Firing the schedule ${ref.id}`, attend(ref)), {
        concurrency: AT_ONCE,
      }),
  )
  yield* tolerate('Looking for due schedules', unlessHeld(attendAll))
  yield* Effect.sleep(pauseMs)
})

export const scheduler: Layer.Layer<never, never, Store | Hints | Self | Precedence | Workload> =
  Layer.effectDiscard(Effect.forkScoped(Effect.forever(onceThereIsWork(round))))
