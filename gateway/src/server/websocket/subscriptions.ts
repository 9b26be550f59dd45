import { everyone, type Notification, type Snapshot, Subscribe, Unsubscribe } from '@turnkeep/contracts'
import { Effect, Exit, Fiber, Scope } from 'effect'
import type { Caller } from '../../access/caller.ts'
import { type Refusal, refuse } from '../../access/refusal.ts'
import type { Api } from '../../core/api/handler.ts'
import { failAsRefusal, permitRequest } from '../../core/api/handler.ts'
import { checkInput } from '../../core/api/input.ts'
import { sendChanges } from '../../core/feed/changes.ts'
import { openFeed } from '../../core/feed/feed.ts'
import { checkChangesSubscription, filterForCaller } from '../api/subscriptions.ts'

const MAX_SUBSCRIPTIONS = 1000

export interface Subscriptions {
  /** Notifications begin after `answered`, so the snapshot comes first. */
  subscribe(params: unknown, answered: Effect.Effect<void>): Api<Snapshot>
  unsubscribe(params: unknown): Api<object>
  subscribeToChanges(params: unknown, answered: Effect.Effect<void>): Api<object>
  unsubscribeFromChanges: Api<object>
}

/** One socket's subscriptions, which end with `socket`. Calls for one conversation must not overlap. */
export function createSubscriptions(
  caller: Caller,
  socket: Scope.Scope,
  notify: (notification: Notification) => Effect.Effect<void>,
  onBroken: (refusal: Refusal) => Effect.Effect<unknown>,
): Subscriptions {
  const scopes = new Map<string, Scope.Closeable>()

  function end(conversationId: string): Effect.Effect<void> {
    const scope = scopes.get(conversationId)
    scopes.delete(conversationId)
    return scope ? Scope.close(scope, Exit.void) : Effect.void
  }

  let changes: Fiber.Fiber<unknown> | undefined
  const endChanges = Effect.suspend(() => (changes ? Fiber.interrupt(changes) : Effect.void))

  return {
    subscribe: Effect.fnUntraced(function* (params, answered) {
      yield* permitRequest(caller, everyone)
      const { after, ...input } = yield* checkInput(Subscribe, params)
      const conversationId = input.conversationId.toLowerCase()
      yield* end(conversationId)
      if (scopes.size >= MAX_SUBSCRIPTIONS) {
        return yield* refuse(
          'rate_limited',
          `A socket follows up to ${MAX_SUBSCRIPTIONS} conversations. Unsubscribe from one.`,
        )
      }
      const scope = yield* Scope.fork(socket)
      scopes.set(conversationId, scope)
      const feed = yield* openFeed(caller, conversationId, after).pipe(
        Scope.provide(scope),
        Effect.onError(() => end(conversationId)),
      )
      const subscriber = yield* filterForCaller(caller, {
        event: (event) => notify({ method: 'event', params: { conversationId, ...event } }),
        delta: (delta) => notify({ method: 'delta', params: delta }),
      })
      const follow = Effect.catch(failAsRefusal(feed.run(subscriber)), onBroken)
      yield* Effect.forkIn(Effect.andThen(answered, follow), scope)
      return feed.snapshot
    }),

    unsubscribe: Effect.fnUntraced(function* (params) {
      yield* end((yield* checkInput(Unsubscribe, params)).conversationId.toLowerCase())
      return {}
    }),

    subscribeToChanges: Effect.fnUntraced(function* (params, answered) {
      const workspace = yield* checkChangesSubscription(caller, params)
      yield* endChanges
      const follow = sendChanges(caller, workspace, (changed) =>
        notify({ method: 'changed', params: changed }),
      )
      changes = yield* Effect.forkIn(Effect.andThen(answered, follow), socket)
      return {}
    }),

    unsubscribeFromChanges: Effect.as(endChanges, {}),
  }
}
