import { hasEnded, parseKeepingDigits, type Turn } from '@turnkeep/contracts'
import { findTurn, type TurnRow, type TurnWithReply } from '@turnkeep/db'
import { Effect, Latch, type Scope } from 'effect'
import type { Caller } from '../../access/caller.ts'
import { notFound, type Refusal } from '../../access/refusal.ts'
import { visibleTo } from '../../access/visibility.ts'
import type { StoreServices } from '../database/store.ts'
import { query, retryWhileUnavailable, type Store, type StoreError } from '../database/store.ts'
import { Hints } from '../hints/hints.ts'
import { auditOpening } from './audit.ts'

export function outputOf({ outputSchema }: TurnRow, reply: string | null): Turn['output'] {
  try {
    // What it gives is JSON.
    return outputSchema === null || reply === null ? null : (parseKeepingDigits(reply) as Turn['output'])
  } catch {
    // The reply was erased, and is no longer JSON.
    return null
  }
}

type WithChildNeeds = TurnRow & Partial<Pick<TurnWithReply, 'childNeedsApproval' | 'childNeedsConnection'>>

/** A turn whose child needs a person waits for the same. */
export function waitOf(row: WithChildNeeds): Turn['waitingFor'] {
  if (row.childNeedsApproval) return 'approval'
  return row.childNeedsConnection ? 'connection' : row.waitingFor
}

export function toTurn(row: WithChildNeeds & { reply: string | null }): Turn {
  const waitingFor = waitOf(row)
  const {
    id,
    conversationId,
    status,
    reply,
    error,
    evidence,
    mergedInto,
    authority: { principal },
    attempt,
  } = row
  const times = { createdAt: row.createdAt.toISOString(), endedAt: row.endedAt?.toISOString() ?? null }
  return {
    id,
    conversationId,
    status,
    waitingFor,
    reply,
    output: outputOf(row, reply),
    error,
    evidence,
    mergedInto,
    principal,
    attempt,
    ...times,
  }
}

const lookUp = (caller: Caller, id: string): Effect.Effect<TurnWithReply | undefined, StoreError, Store> =>
  query((db) => findTurn(db, visibleTo(caller, 'conversation'), id))

const orNotFound =
  (id: string) =>
  (turn: TurnWithReply | undefined): Effect.Effect<TurnWithReply, Refusal> =>
    turn ? Effect.succeed(turn) : notFound('turn', id)

/** The turn, if the caller may see it. */
export function readTurn(caller: Caller, id: string): Effect.Effect<TurnWithReply, StoreError, Store> {
  return Effect.flatMap(lookUp(caller, id), orNotFound(id))
}

/**
 * `readTurn` for a caller who is waiting, so an outage is waited out. After a handoff, the caller may no longer see
 * the turn.
 */
export function readTurnAgain(caller: Caller, id: string): Effect.Effect<TurnWithReply, Refusal, Store> {
  return Effect.flatMap(retryWhileUnavailable(lookUp(caller, id)), orNotFound(id))
}

/** Whether the turn has ended, or needs a person before it can go on. */
function isAtRest(turn: TurnWithReply): boolean {
  const wait = waitOf(turn)
  return hasEnded(turn.status) || wait === 'approval' || wait === 'connection' || wait === 'answer'
}

/** The poll behind the hint. */
const POLL_MS = 1000

/** Waits until the turn is at rest. `first` is the first read, which refuses a caller who may not see the turn. */
export const awaitRest = Effect.fnUntraced(function* <E, R>(
  caller: Caller,
  id: string,
  first: Effect.Effect<TurnWithReply, E, R>,
): Effect.fn.Return<TurnWithReply, E | Refusal, R | StoreServices | Scope.Scope> {
  const rested = Latch.makeUnsafe()
  yield* (yield* Hints).listen('rested', id.toLowerCase(), () => rested.openUnsafe())
  let turn = yield* first
  while (!isAtRest(turn)) {
    yield* Effect.timeoutOption(rested.await, POLL_MS)
    rested.closeUnsafe()
    turn = yield* readTurnAgain(caller, id)
  }
  return turn
}, Effect.scoped)

/** `readTurn`, which also audits an operator's look at a private turn. */
export function openTurn(caller: Caller, id: string): Effect.Effect<TurnWithReply, StoreError, Store> {
  return Effect.tap(readTurn(caller, id), (turn) =>
    auditOpening(caller, { ...turn, id: turn.conversationId }),
  )
}
