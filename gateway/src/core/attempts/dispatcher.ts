/** A runtime's one fetch loop. It claims turns for the free slots, lends slots to intake, and runs each turn as a fiber. */
import { workspacesOf } from '@turnkeep/contracts'
import {
  type ClaimedTurn,
  type ConversationState,
  type Fetch,
  type TurnQueue,
  type TurnRef,
  turnsOfNode,
} from '@turnkeep/db'
import type { Scope } from 'effect'
import { Effect, Exit, Fiber, Latch } from 'effect'
import { KnownStates } from '../database/known-states.ts'
import { query } from '../database/store.ts'
import { Hints } from '../hints/hints.ts'
import { FreeSlots, type KeptSlot, type TurnToClaim } from '../intake/early-claim.ts'
import { Membership } from '../node/membership.ts'
import { ActiveConfig, NodeInfo, NodeStatus } from '../node/node.ts'
import { mayTakeJobs } from '../node/restrictions.ts'
import { every, logFailures, startWorker } from '../node/worker.ts'
import { onceWorkIsDue, Workload } from '../node/workload.ts'
import { requeue } from '../turns/recovery.ts'
import { queueFor } from '../turns/transitions.ts'
import { type AttemptServices, runAttempt } from './attempt.ts'
import { claim, claimedTurnOf, enqueueAgain, limitOf } from './claim.ts'
import { trackRunningTools } from './running-tools.ts'
import { hasRoomFor, type Load, planFetch } from './slots.ts'

/** The poll behind the hints. */
const POLL_MS = 1000

/** Fetching from one of the queues, or comparing the turns that this node owns with those that it runs. */
type DispatchStep = TurnQueue | 'reconcile'

const keyOf = ({ id, attempt }: Pick<TurnRef, 'id' | 'attempt'>): string => `${id} ${attempt}`

export const startDispatcher: Effect.Effect<
  void,
  never,
  AttemptServices | FreeSlots | Membership | Workload | Scope.Scope
> = Effect.gen(function* () {
  const [node, active, status] = [yield* NodeInfo, yield* ActiveConfig, yield* NodeStatus]
  const [hints, membership, workload] = [yield* Hints, yield* Membership, yield* Workload]
  const [states, freeSlots] = [yield* KnownStates, yield* FreeSlots]
  const fork = Effect.runForkWith(yield* Effect.context<AttemptServices>())
  const running = new Map<string, { turn: ClaimedTurn; fiber: Fiber.Fiber<void> }>()
  /** By id, the turns that intake is claiming. */
  const kept = new Map<string, { turn: TurnToClaim; released: Latch.Latch }>()
  /** The slots that the fetch under way may fill. */
  let fetching = 0
  const runningTools = yield* trackRunningTools
  /** Attempts that ended in a defect. Any other claim without a fiber is one whose commit was not acknowledged. */
  const unsettled = new Set<string>()
  /** The key of the one suspect that this process may run at a time. */
  let suspect: string | undefined

  const due = new Set<DispatchStep>()
  const wakeUp = Latch.makeUnsafe()
  /** Queues that may hold jobs for which there was no room. */
  const backlogged = new Set<TurnQueue>(['turns'])

  function wake(...steps: DispatchStep[]): void {
    for (const step of steps) due.add(step)
    if (due.size > 0) wakeUp.openUnsafe()
  }

  function start(state: ConversationState, acceptedText?: string): void {
    const turn = claimedTurnOf(state)
    const key = keyOf(turn)
    if (queueFor(turn) === 'suspects') suspect = key
    const clearSuspicion = (): void => {
      if (suspect !== key) return
      suspect = undefined
      wake('suspects')
    }
    const shield = runningTools.shieldFor(key)
    const fiber = fork(runAttempt(turn, { shield, onStep: clearSuspicion, acceptedText }))
    running.set(key, { turn, fiber })
    fiber.addObserver((exit) => {
      if (Exit.hasDies(exit)) unsettled.add(key)
      running.delete(key)
      clearSuspicion()
      wake(...backlogged)
    })
  }

  function load(): Load {
    const turns = [...running.values(), ...kept.values()].map(({ turn }) => turn)
    return {
      slots: active.config.runtime.slots,
      workspaces: workspacesOf(active.config).length,
      running: turns,
    }
  }

  // While the other nodes take this one for dead, they would take away whatever it claims.
  const mayClaim = (): boolean => membership.isAlive() && !status.stopping.isOpen() && mayTakeJobs(status)

  function keepSlot(turn: TurnToClaim): KeptSlot | undefined {
    // A turn never overtakes those that are known to wait for a slot.
    if (backlogged.has('turns') || !mayClaim() || !hasRoomFor(turn, load(), fetching)) return undefined
    const released = Latch.makeUnsafe()
    kept.set(turn.id, { turn, released })
    function release(): void {
      kept.delete(turn.id)
      released.openUnsafe()
    }
    return {
      nodeId: node.id,
      start(state, text) {
        release()
        // A node that is stopping hands the turn back.
        if (!status.stopping.isOpen()) start(state, text)
      },
      giveBack() {
        release()
        wake('reconcile', ...backlogged)
      },
    }
  }

  function plan(queue: TurnQueue, pass: 'fair' | 'spare'): Fetch | undefined {
    const fetch = planFetch(load(), pass)
    if (queue === 'turns') return fetch && { ...fetch, queue }
    return fetch && suspect === undefined ? { ...fetch, queue, limit: 1 } : undefined
  }

  const fillSlots = Effect.fnUntraced(function* (queue: TurnQueue) {
    const wasBacklogged = backlogged.has(queue)
    for (const pass of ['fair', 'spare'] as const) {
      const fetch = mayClaim() && plan(queue, pass)
      if (!fetch) continue
      fetching = limitOf(fetch)
      const { claimed, locked, more } = yield* Effect.ensuring(
        claim(node.id, fetch),
        Effect.sync(() => {
          fetching = 0
        }),
      )
      for (const state of claimed) {
        states.remember(state)
        start(state)
      }
      if (locked.length > 0) yield* Effect.forkScoped(enqueueAgain(queue, locked))
      if (more) {
        backlogged.add(queue)
        return wake(queue)
      }
      if (fetch.skipWorkspaces.length === 0 && !fetch.interactiveOnly) return void backlogged.delete(queue)
      backlogged.add(queue)
    }
    backlogged.add(queue)
    // A slot that came free during a fetch has woken nobody, if the queue was not yet known to be backlogged.
    if (!wasBacklogged) wake(queue)
  })

  /** Stops what this node runs but no longer owns, and gives back what it owns but does not run. */
  const reconcile = Effect.gen(function* () {
    // Intake can claim a turn while the query runs, and the query may or may not see that.
    const runningBefore = [...running]
    const owned = yield* query((db) => turnsOfNode(db, node.id))
    const ownedKeys = new Set(owned.map(keyOf))
    for (const [key, { fiber }] of runningBefore) if (!ownedKeys.has(key)) fiber.interruptUnsafe()
    for (const turn of owned.filter((each) => !running.has(keyOf(each)) && !kept.has(each.id))) {
      yield* requeue(turn, unsettled.has(keyOf(turn)) ? 'crashed' : 'released')
    }
    for (const key of unsettled) if (!ownedKeys.has(key)) unsettled.delete(key)
  })

  // Claims and reconciling share one worker, so that reconciling never sees a fetched claim whose fiber is yet to start.
  const runDueSteps = Effect.gen(function* () {
    for (const step of [...due]) {
      due.delete(step)
      yield* logFailures('Dispatching turns', step === 'reconcile' ? reconcile : fillSlots(step))
    }
  })

  /** Each turn goes back as soon as its running tools have ended, or the grace is over. */
  const handBack = Effect.gen(function* () {
    const graceIsOver = yield* Effect.forkChild(Effect.sleep(active.config.runtime.shutdownGrace))
    const toolsOf = (owner?: string): Effect.Effect<void> =>
      Effect.raceFirst(runningTools.finishing(owner), Fiber.join(graceIsOver))
    const release = Effect.fnUntraced(function* (turn: TurnRef) {
      yield* toolsOf(keyOf(turn))
      const fiber = running.get(keyOf(turn))?.fiber
      if (fiber) yield* Fiber.interrupt(fiber)
      yield* logFailures('Handing a turn back', requeue(turn, 'released'))
    })
    const mine = [...running.values()].map(({ turn }) => turn)
    yield* Effect.forEach(mine, release, { concurrency: 'unbounded', discard: true })
    yield* Effect.forEach([...kept.values()], ({ released }) => released.await, { discard: true })
    // A claim may have committed although its answer was lost, so that no fiber was started for it.
    yield* Effect.forEach(yield* query((db) => turnsOfNode(db, node.id)), release, { discard: true })
    yield* toolsOf()
  }).pipe(Effect.interruptible)

  yield* Effect.addFinalizer(() => logFailures('Handing turns back', handBack))
  freeSlots.keep = keepSlot
  yield* hints.listen('runnable', 'turns', () => wake('turns'))
  // An operator has released a database that was held since its restore.
  yield* hints.listen('released', 'database', () => wake('turns'))
  yield* hints.listen('runnable', 'suspects', () => wake('suspects'))
  yield* hints.listen('stopped', node.id, ({ turnId, attempt }) =>
    running.get(keyOf({ id: turnId, attempt }))?.fiber.interruptUnsafe(),
  )

  // A turn that this node still runs may have been cancelled, and then the database shows no work at all.
  const reconcileIfNeeded = Effect.sync(() => (running.size > 0 || workload.isPresent()) && wake('reconcile'))
  yield* every(POLL_MS, 'Reconciling claims', reconcileIfNeeded)
  yield* every(POLL_MS, 'Polling', onceWorkIsDue(Effect.sync(() => wake('turns', 'suspects'))))
  wake('turns')
  yield* startWorker({ name: 'Dispatching turns', run: runDueSteps, pause: Effect.never, wakeUp })
})
