/** Tells one subscriber which topics to read again: only for rows that it may see, and a few times a second at most. */
import { type Change, type Changed, type Topic, topicsFor } from '@turnkeep/contracts'
import { isVisible } from '@turnkeep/db'
import { Effect, Latch } from 'effect'
import type { Caller } from '../../access/caller.ts'
import { visibleTo } from '../../access/visibility.ts'
import { Hints } from '../hints/hints.ts'

/** One commit often changes several topics, and they should leave together. */
const GATHER_MS = 20
const QUIET_MS = 230
/** The poll behind the hints: this often, every topic counts as changed. */
const EVERYTHING_MS = 30_000

/**
 * The first message names every topic and is sent once the subscription listens, so a list that is read after it
 * misses no change.
 */
export const sendChanges = Effect.fnUntraced(function* <E>(
  caller: Caller,
  workspace: string | undefined,
  send: (changed: Changed) => Effect.Effect<void, E>,
) {
  const visibility = visibleTo(caller, 'conversation', workspace)
  // A connection belongs to no agent, so a token's limit to some agents does not hide it.
  const withAnyAgent = visibleTo({ ...caller, agents: null }, 'conversation', workspace)
  function isSeen(change: Change): boolean {
    if (change.shared) return isVisible({ workspaceId: visibility.workspaceId }, change)
    return isVisible(change.topic === 'connections' ? withAnyAgent : visibility, change)
  }
  const topics = topicsFor(caller.principal.role)
  const changed = new Set<Topic>()
  const due = Latch.makeUnsafe()
  function note(topic: Topic): void {
    changed.add(topic)
    due.openUnsafe()
  }

  yield* (yield* Hints).listen('changed', 'any', ({ change }) => {
    if (topics.includes(change.topic) && isSeen(change)) note(change.topic)
  })
  yield* Effect.sync(() => topics.forEach(note)).pipe(
    Effect.andThen(Effect.sleep(EVERYTHING_MS)),
    Effect.forever,
    Effect.forkScoped({ startImmediately: true }),
  )
  return yield* Effect.gen(function* () {
    yield* due.await
    yield* Effect.sleep(GATHER_MS)
    const message = { topics: [...changed] }
    changed.clear()
    due.closeUnsafe()
    yield* send(message)
    yield* Effect.sleep(QUIET_MS)
  }).pipe(Effect.forever)
}, Effect.scoped)
