import { Effect, Exit, Scope } from 'effect'

/**
 * An open resource that several users share, such as the tools of a config that running turns still use after a
 * reload.
 */
export interface RefCounted<A> {
  value: A
  /** Keeps it open for as long as the caller's scope is. */
  retain: Effect.Effect<void, never, Scope.Scope>
}

/**
 * Opens a resource, with the caller's scope as its first user. It closes in the background once its last user's
 * scope has closed, or else when `owner` does.
 */
export const openRefCounted = Effect.fnUntraced(function* <A, E, R>(
  owner: Scope.Scope,
  open: Effect.Effect<A, E, R>,
): Effect.fn.Return<RefCounted<A>, E, Exclude<R, Scope.Scope> | Scope.Scope> {
  const scope = yield* Scope.fork(owner)
  const close = Effect.forkIn(Scope.close(scope, Exit.void), owner, { uninterruptible: true })
  let holders = 0
  const retain = Effect.acquireRelease(
    Effect.sync(() => void holders++),
    () => (--holders === 0 ? close : Effect.void),
  )
  yield* retain
  return { value: yield* Scope.provide(open, scope), retain }
})
