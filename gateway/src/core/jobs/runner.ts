/** Every node runs errands, one to a transaction. */
import { raiseAlert, type StoredJob } from '@turnkeep/db'
import { Effect, Latch, Layer } from 'effect'
import { Refusal } from '../../access/refusal.ts'
import { errands } from '../../server/jobs.ts'
import { type Store, transaction } from '../database/store.ts'
import { Hints } from '../hints/hints.ts'
import { Self } from '../node/node.ts'
import { mayTakeJobs } from '../node/status.ts'
import { logFailures } from '../node/worker.ts'
import { pollPause, type Workload } from '../node/workload.ts'

/** For errands that fall due, and for lost hints. */
const POLL_MS = 1000
/** Two, so that one busy conversation does not hold up all the others. */
const RUNNERS = 2
const MOST_TRIES = 8

/** Its transaction has rolled back, so the job is there again, and would be first in line for ever. */
const putOff = Effect.fnUntraced(function* (job: StoredJob & { id: string }, error: unknown) {
  const { id, name, workspaceId, payload, tries } = job
  const reason = error instanceof Refusal ? { code: error.code } : error
  yield* Effect.logWarning(`The job ${name} failed`, reason)
  yield* transaction(async ({ db, queue }) => {
    if (!(await queue.removeJob(db, id))) return
    if (tries + 1 < MOST_TRIES)
      return queue.sendJob(db, { name, workspaceId, payload, tries: tries + 1 }, 1000 * 3 ** tries)
    const detail = `Background work (${name}) failed ${MOST_TRIES} times and was given up. The log has the cause.`
    await raiseAlert(db, { workspaceId, kind: 'errand', target: id, detail })
  })
  return true
})

/** Whether there was one. */
const runOne = Effect.gen(function* () {
  const self = yield* Self
  if (!mayTakeJobs(self)) return false
  const { config } = self
  let taken: (StoredJob & { id: string }) | undefined
  const attempt = transaction(async (tx) => {
    taken = await tx.queue.takeJob(tx.db)
    if (!taken) return false
    const job = errands.find(({ name }) => name === taken?.name)
    if (!job) throw new Error('This version of Turnkeep does not know it')
    await job.run(tx, taken.workspaceId, taken.payload, config)
    return true
  })
  const onFailure = (error: unknown): ReturnType<typeof putOff> =>
    taken ? putOff(taken, error) : Effect.die(error)
  return yield* attempt.pipe(Effect.catchTag('Refusal', onFailure), Effect.catchDefect(onFailure))
})

export const jobRunner: Layer.Layer<never, never, Store | Hints | Self | Workload> = Layer.effectDiscard(
  Effect.gen(function* () {
    const hints = yield* Hints
    for (let runner = 0; runner < RUNNERS; runner++) {
      const due = Latch.makeUnsafe()
      yield* hints.listen('job', 'due', () => due.openUnsafe())
      yield* due.close.pipe(
        Effect.andThen(logFailures('Running errands', Effect.repeat(runOne, { while: (found) => found }))),
        // One of them is enough for the poll, until it is held up.
        Effect.andThen(Effect.raceFirst(due.await, pollPause(POLL_MS * (1 + runner * 4)))),
        Effect.forever,
        Effect.forkScoped,
      )
    }
  }),
)
