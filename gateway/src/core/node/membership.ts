/**
 * A lease belongs to a node and covers all its turns. This service renews the node's own lease, and removes the
 * nodes whose leases have run out.
 */
import { messageOf } from '@turnkeep/contracts'
import type { NodeSession } from '@turnkeep/db'
import { Context, Deferred, Effect, Latch, Layer, Schedule, type Scope } from 'effect'
import { DatabaseUnavailable, liftDatabaseCall, Store, type StoreError } from '../database/store.ts'
import { Hints } from '../hints/hints.ts'
import { receiveHints, sendHints } from './hint-relay.ts'
import type { NodeServices, NodeStatus } from './node.ts'
import { NodeInfo } from './node.ts'
import { applyRestrictions } from './restrictions.ts'

const LEASE = { unlockedMs: 1800, silentMs: 12_000 }
const HEARTBEAT_MS = 2000
const REAP_MS = 400
const RECONNECT_MS = 250

export class Membership extends Context.Service<
  Membership,
  {
    /** Whether the other nodes take this one for alive, as far as it can tell. */
    isAlive(): boolean
    /** Opens when this node has found others dead. The worker that recovers their turns closes it again. */
    readonly deaths: Latch.Latch
  }
>()('turnkeep/Membership') {
  static readonly layer: Layer.Layer<Membership, never, NodeServices> = Layer.effect(
    Membership,
    Effect.suspend(() => join()),
  )
}

const join = Effect.fnUntraced(function* (): Effect.fn.Return<
  Membership['Service'],
  never,
  NodeServices | Scope.Scope
> {
  const [store, hints, node] = [yield* Store, yield* Hints, yield* NodeInfo]
  const joined = Latch.makeUnsafe()
  const deaths = Latch.makeUnsafe()
  let beatAt: number | undefined
  let isAway = false

  const beat = (session: NodeSession): Effect.Effect<never, StoreError, NodeStatus | Hints> =>
    Effect.gen(function* () {
      yield* applyRestrictions(session.restrictions())
      beatAt = performance.now()
      isAway = false
      joined.openUnsafe()
      yield* Effect.sleep(HEARTBEAT_MS)
      yield* liftDatabaseCall(session.heartbeat)
    }).pipe(Effect.forever)

  const reap = (session: NodeSession): Effect.Effect<never, StoreError> =>
    Effect.gen(function* () {
      const dead = session.hasPeers() ? yield* liftDatabaseCall(() => session.removeDeadNodes(LEASE)) : []
      for (const nodeId of dead) {
        yield* Effect.logWarning('A node is dead; its turns will go on elsewhere', { nodeId })
        deaths.openUnsafe()
      }
      yield* Effect.sleep(session.hasPeers() ? REAP_MS : LEASE.unlockedMs)
    }).pipe(Effect.forever)

  const runSession = Effect.gen(function* () {
    const ended = yield* Deferred.make<never, DatabaseUnavailable>()
    const open = (): Promise<NodeSession> =>
      store.openNodeSession({
        id: node.id,
        role: node.role,
        onNotification: (payload) => receiveHints(hints, node.id, payload),
        onEnd: () =>
          Deferred.doneUnsafe(
            ended,
            Effect.fail(new DatabaseUnavailable({ message: 'the connection ended' })),
          ),
      })
    const session = yield* Effect.acquireRelease(liftDatabaseCall(open), ({ close }) =>
      Effect.ignore(liftDatabaseCall(close)),
    )
    // The database may have been away from all nodes, so the others get time to return before any is judged dead.
    const isReturning = joined.isOpen()
    if (isReturning && isAway) yield* Effect.logInfo('The database is back')
    const duties = [
      Deferred.await(ended),
      beat(session),
      Effect.delay(reap(session), isReturning ? LEASE.silentMs : 0),
    ]
    if (store.shared) duties.push(sendHints(hints, node.id, session))
    return yield* Effect.raceAllFirst(duties).pipe(
      Effect.onInterrupt(() => Effect.ignore(liftDatabaseCall(session.leave))),
    )
  }).pipe(Effect.scoped)

  const noteLoss = Effect.fnUntraced(function* (error: unknown) {
    beatAt = undefined
    // A full disk has its own line in the log.
    if (error instanceof DatabaseUnavailable && error.isDiskFull) return
    const reason = messageOf(error)
    if (!isAway) yield* Effect.logWarning('Lost the database; trying again until it is back', { reason })
    isAway = true
  })

  yield* runSession.pipe(
    Effect.catch(noteLoss),
    Effect.catchDefect(noteLoss),
    Effect.repeat(Schedule.spaced(RECONNECT_MS)),
    Effect.forkScoped,
  )
  yield* joined.await
  return { deaths, isAlive: () => beatAt !== undefined && performance.now() - beatAt < LEASE.silentMs / 2 }
})
