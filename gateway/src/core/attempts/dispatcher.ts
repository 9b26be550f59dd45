/** A runtime's one fetch loop. It claims turns for the free slots, and runs each as a fiber. */
import { workspacesOf } from '@turnkeep/contracts'
import { type ClaimedTurn, type Fetch, type TurnQueue, type TurnRef, turnsOfNode } from '@turnkeep/db'
import { Effect, Exit, Fiber, Latch, Layer } from 'effect'
import { query } from '../database/store.ts'
import { Hints } from '../hints/hints.ts'
import { Membership } from '../node/membership.ts'
import { Self } from '../node/node.ts'
import { mayTakeJobs } from '../node/status.ts'
import { every, logFailures } from '../node/worker.ts'
import { onceWorkIsDue, Workload } from '../node/workload.ts'
import { requeue } from '../turns/recovery.ts'
import { queueFor } from '../turns/transitions.ts'
import { type AttemptServices, runAttempt } from './attempt.ts'
import { claim } from './claim.ts'
import { createShields } from './running-tools.ts'
import { planFetch } from './slots.ts'

/** Stands in for lost hints. Nothing else waits for it. */
const POLL_MS = 1000

type Chore = TurnQueue | 'audit'

const keyOf = ({ id, attempt }: Pick<TurnRef, 'id' | 'attempt'>): string => `${id} ${attempt}`

const dispatch = Effect.gen(function* () {
  const [self, hints, membership] = [yield* Self, yield* Hints, yield* Membership]
  const fork = Effect.runForkWith(yield* Effect.context<AttemptServices>())
  const running = new Map<string, { turn: ClaimedTurn; fiber: Fiber.Fiber<void> }>()
  const shields = yield* createShields
  /** Attempts that broke down. Any other claim with no fiber is one whose acknowledgement was lost. */
  const unsettled = new Set<string>()
  let suspect: string | undefined

  const due = new Set<Chore>()
  const awake = Latch.makeUnsafe()
  /** Queues that may hold jobs for which there was no room. */
  const crowded = new Set<TurnQueue>()

  function wake(...chores: Chore[]): void {
    for (const chore of chores) due.add(chore)
    if (due.size > 0) awake.openUnsafe()
  }

  function start(turn: ClaimedTurn): void {
    const key = keyOf(turn)
    if (queueFor(turn) === 'suspects') suspect = key
    const acquit = (): void => {
      if (suspect !== key) return
      suspect = undefined
      wake('suspects')
    }
    const fiber = fork(runAttempt(turn, { shield: shields.shieldFor(key), onStep: acquit }))
    running.set(key, { turn, fiber })
    fiber.addObserver((exit) => {
      if (Exit.hasDies(exit)) unsettled.add(key)
      running.delete(key)
      acquit()
      wake(...crowded)
    })
  }

  function plan(queue: TurnQueue, pass: 'fair' | 'spare'): Fetch | undefined {
    const turns = [...running.values()].map(({ turn }) => turn)
    const workspaces = workspacesOf(self.config).length
    const fetch = planFetch({ slots: self.config.runtime.slots, workspaces, running: turns }, pass)
    if (queue === 'turns') return fetch && { ...fetch, queue }
    return fetch && suspect === undefined ? { ...fetch, queue, limit: 1 } : undefined
  }

  const fill = Effect.fnUntraced(function* (queue: TurnQueue) {
    crowded.add(queue)
    // The others would take away whatever a node claims while they think it dead.
    if (!membership.isAlive() || self.stopping.isOpen() || !mayTakeJobs(self)) return
    for (const pass of ['fair', 'spare'] as const) {
      const fetch = plan(queue, pass)
      if (!fetch) continue
      const { turns, more } = yield* claim(self.id, fetch)
      turns.forEach(start)
      if (more) return wake(queue)
      if (fetch.skipWorkspaces.length === 0 && !fetch.interactiveOnly) return void crowded.delete(queue)
    }
  })

  /** Stops what this node runs but does not hold, and gives back what it holds but does not run. */
  const audit = Effect.gen(function* () {
    const held = yield* query((db) => turnsOfNode(db, self.id))
    const heldKeys = new Set(held.map(keyOf))
    for (const [key, { fiber }] of running) if (!heldKeys.has(key)) fiber.interruptUnsafe()
    for (const turn of held.filter((each) => !running.has(keyOf(each)))) {
      yield* requeue(turn, unsettled.has(keyOf(turn)) ? 'crashed' : 'released')
    }
    for (const key of unsettled) if (!heldKeys.has(key)) unsettled.delete(key)
  })

  // Claims and audits share this loop, so that an audit never sees a claim whose fiber is yet to start.
  const loop = Effect.gen(function* () {
    yield* awake.await
    awake.closeUnsafe()
    for (const chore of [...due]) {
      due.delete(chore)
      yield* logFailures('Dispatching turns', chore === 'audit' ? audit : fill(chore))
    }
  })

  /** Each turn goes back as soon as its running tools have ended, or the grace is over. */
  const handBack = Effect.gen(function* () {
    const graceIsOver = yield* Effect.forkChild(Effect.sleep(self.config.runtime.shutdownGrace))
    const toolsOf = (owner?: string): Effect.Effect<void> =>
      Effect.raceFirst(shields.finishing(owner), Fiber.join(graceIsOver))
    const release = Effect.fnUntraced(function* (turn: TurnRef) {
      yield* toolsOf(keyOf(turn))
      const fiber = running.get(keyOf(turn))?.fiber
      if (fiber) yield* Fiber.interrupt(fiber)
      yield* logFailures('Handing a turn back', requeue(turn, 'released'))
    })
    const mine = [...running.values()].map(({ turn }) => turn)
    yield* Effect.forEach(mine, release, { concurrency: 'unbounded', discard: true })
    // A claim may have committed with no fiber to show for it.
    yield* Effect.forEach(yield* query((db) => turnsOfNode(db, self.id)), release, { discard: true })
    yield* toolsOf()
  }).pipe(Effect.interruptible)

  yield* Effect.addFinalizer(() => logFailures('Handing turns back', handBack))
  yield* hints.listen('runnable', 'turns', () => wake('turns'))
  yield* hints.listen('runnable', 'suspects', () => wake('suspects'))
  yield* hints.listen('stopped', self.id, ({ turnId, attempt }) =>
    running.get(keyOf({ id: turnId, attempt }))?.fiber.interruptUnsafe(),
  )
  const workload = yield* Workload
  // A turn that this node runs may have ended in the database, which then has no work to show.
  const auditIfNeeded = Effect.sync(() => (running.size > 0 || workload.isPresent()) && wake('audit'))
  yield* every(POLL_MS, 'Auditing', auditIfNeeded)
  yield* every(POLL_MS, 'Polling', onceWorkIsDue(Effect.sync(() => wake('turns', 'suspects'))))
  yield* loop.pipe(Effect.forever, Effect.forkScoped)
})

export const dispatcher: Layer.Layer<never, never, AttemptServices | Membership | Workload> =
  Layer.effectDiscard(dispatch)
