import { Effect, Exit, Scope } from 'effect'

/** Something open that more than one config, or a turn that outlives its config, may be using. */
export interface RefCounted<A> {
  value: A
  /** Keeps it open for as long as the caller's scope is. */
  retain: Effect.Effect<void, never, Scope.Scope>
}

/** The caller's scope is its first holder. It closes after the last, who does not wait, or else with `owner`. */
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
