/** Every node runs errands, one to a transaction. */
import { type ErrandJob, raiseAlert } from '@turnkeep/db'
import { Effect, Latch, Layer } from 'effect'
import { Hints } from '../hints/hints.ts'
import { tolerate } from '../node/chores.ts'
import { takesJobs } from '../node/restraints.ts'
import { Self } from '../node/self.ts'
import { pollPause, type Workload } from '../node/workload.ts'
import { Refusal } from '../refusal.ts'
import { type Store, transaction } from '../store.ts'
import { errands } from './errands.ts'

/** For errands that fall due, and for lost hints. */
const POLL_MS = 1000
/** Two, so that one busy conversation does not hold up all the others. */
const RUNNERS = 2
const MOST_TRIES = 8

/** Its transaction has rolled back, so the job is there again, and would be first in line for ever. */
const putOff = Effect.fnUntraced(function* (job: ErrandJob & { id: string }, error: unknown) {
  const { id, name, workspaceId, payload, tries } = job
  const reason = error instanceof Refusal ? { code: error.code } : error
  yield* Effect.logWarning(`The errand ${name} failed`, reason)
  yield* transaction(async ({ tx, queue }) => {
    if (!(await queue.removeErrand(tx, id))) return
    if (tries + 1 < MOST_TRIES)
      return queue.sendErrand(tx, { name, workspaceId, payload, tries: tries + 1 }, 1000 * 3 ** tries)
    const detail = `Background work (${name}) failed ${MOST_TRIES} times and was given up. The log has the cause.`
    await raiseAlert(tx, { workspaceId, kind: 'errand', target: id, detail })
  })
  return true
})

/** Whether there was one. */
const runOne = Effect.gen(function* () {
  const self = yield* Self
  if (!takesJobs(self)) return false
  const { config } = self
  let taken: (ErrandJob & { id: string }) | undefined
  const attempt = transaction(async (unit) => {
    taken = await unit.queue.takeErrand(unit.tx)
    if (!taken) return false
    const errand = errands.find(({ name }) => name === taken?.name)
    if (!errand) throw new Error('This version of Turnkeep does not know it')
    await errand.run(unit, taken.workspaceId, taken.payload, config)
    return true
  })
  const onFailure = (error: unknown): ReturnType<typeof putOff> =>
    taken ? putOff(taken, error) : Effect.die(error)
  return yield* attempt.pipe(Effect.catchTag('Refusal', onFailure), Effect.catchDefect(onFailure))
})

export const errandRunner: Layer.Layer<never, never, Store | Hints | Self | Workload> = Layer.effectDiscard(
  Effect.gen(function* () {
    const hints = yield* Hints
    for (let runner = 0; runner < RUNNERS; runner++) {
      const due = Latch.makeUnsafe()
      yield* hints.listen('errand', 'due', () => due.openUnsafe())
      yield* due.close.pipe(
        Effect.andThen(tolerate('Running errands', Effect.repeat(runOne, { while: (found) => found }))),
        // One of them is enough for the poll, until it is held up.
        Effect.andThen(Effect.raceFirst(due.await, pollPause(POLL_MS * (1 + runner * 4)))),
        Effect.forever,
        Effect.forkScoped,
      )
    }
  }),
)
