/** Every node runs jobs, each in a transaction of its own. */
import type { StoredJob } from '@turnkeep/db'
import { raiseAlert } from '@turnkeep/db'
import type { Scope } from 'effect'
import { Effect, Latch } from 'effect'
import { Refusal } from '../../access/refusal.ts'
import { transaction } from '../database/store.ts'
import { Hints } from '../hints/hints.ts'
import type { NodeServices } from '../node/node.ts'
import { ActiveConfig, NodeStatus } from '../node/node.ts'
import { mayTakeJobs } from '../node/restrictions.ts'
import { startWorker } from '../node/worker.ts'
import type { Workload } from '../node/workload.ts'
import { pollPause } from '../node/workload.ts'
import type { Job } from './job.ts'

/** For jobs that fall due, and for lost hints. */
const POLL_MS = 1000
/** There are two runners, so that one busy conversation does not hold up all jobs. The second polls less often. */
const POLL_MS_OF_RUNNERS = [POLL_MS, 5 * POLL_MS]
const MAX_TRIES = 8

type TakenJob = StoredJob & { id: string }

/** The failed transaction has rolled back, so the job is in the queue again, and would stay first in line. */
const retryLater = Effect.fnUntraced(function* (job: TakenJob, error: unknown) {
  const { id, name, workspaceId, payload, tries } = job
  yield* Effect.logWarning(`The job ${name} failed`, error instanceof Refusal ? { code: error.code } : error)
  yield* transaction(async ({ db, queue }) => {
    if (!(await queue.removeJob(db, id))) return
    // The count of tries is stored with the job, so this back-off outlives the process.
    if (tries + 1 < MAX_TRIES)
      return queue.sendJob(db, { name, workspaceId, payload, tries: tries + 1 }, 1000 * 3 ** tries)
    const detail = `Background work (${name}) failed ${MAX_TRIES} times and was given up. The log has the cause.`
    await raiseAlert(db, { workspaceId, kind: 'errand', target: id, detail })
  })
  return true
})

/** False if no job was due. */
const runNextJob = Effect.fnUntraced(function* (jobs: readonly Job[]) {
  if (!mayTakeJobs(yield* NodeStatus)) return false
  const { config } = yield* ActiveConfig
  let taken: TakenJob | undefined
  const run = transaction(async (tx) => {
    taken = await tx.queue.takeJob(tx.db)
    if (!taken) return false
    const job = jobs.find(({ name }) => name === taken?.name)
    if (!job) throw new Error('This version of Turnkeep does not know the job')
    await job.run(tx, taken.workspaceId, taken.payload, config)
    return true
  })
  const onFailure = (error: unknown): ReturnType<typeof retryLater> =>
    taken ? retryLater(taken, error) : Effect.die(error)
  return yield* run.pipe(
    // An outage is not the job's fault, so it costs no try.
    Effect.catch((error) => (error._tag === 'Refusal' || error.timedOut ? onFailure(error) : error)),
    Effect.catchDefect(onFailure),
  )
})

export const startJobRunners = Effect.fnUntraced(function* (
  jobs: readonly Job[],
): Effect.fn.Return<void, never, NodeServices | Workload | Scope.Scope> {
  const hints = yield* Hints
  for (const pollMs of POLL_MS_OF_RUNNERS) {
    const wakeUp = Latch.makeUnsafe()
    yield* hints.listen('job', 'due', () => wakeUp.openUnsafe())
    yield* hints.listen('released', 'database', () => wakeUp.openUnsafe())
    const run = Effect.repeat(runNextJob(jobs), { while: (wasDue) => wasDue })
    yield* startWorker({ name: 'Running jobs', run, pause: pollPause(pollMs), wakeUp })
  }
})
