/**
 * Decide, then write once. A node decides a change from the state in which it last saw the conversation, and sends all
 * the writes in one round trip. The first of them locks the conversation's row, and fails unless its version is
 * unchanged. Then nothing is written, and the same function decides again from the state that it reads under the lock.
 *
 * A decision that awaits a query of its own sends the writes so far with it, and holds the lock from then on.
 */
import type { ConversationState, ConversationTarget, Sql } from '@turnkeep/db'
import { lockState, OutageError, readState, StatementTimeoutError, wasRolledBack } from '@turnkeep/db'
import { Context } from 'effect'
import { KnownStates } from '../database/known-states.ts'
import type { StoreServices, Transaction } from '../database/store.ts'
import { runTransaction, Store } from '../database/store.ts'
import type { LockedConversation } from './locked-conversation.ts'
import { changeConversation } from './locked-conversation.ts'

export interface ConversationInDecision extends LockedConversation {
  /** The state before this transaction's changes. */
  readonly before: ConversationState
  /** If this try fails, another follows under the lock. So it may assume what a statement of its commit checks. */
  readonly isFirstTry: boolean
}

export interface Decided<A> {
  result: A
  /** The state that was committed. */
  after: ConversationState
}

/** It may run twice, so it must have no effect outside its transaction. */
export type Decision<A> = (conversation: ConversationInDecision) => Promise<A>

async function commit<A>(
  services: Context.Context<StoreServices>,
  decision: Decision<A>,
  from: ConversationState | ((tx: Transaction) => Promise<ConversationState | undefined>),
): Promise<Decided<A> | undefined> {
  const seen = typeof from === 'function' ? undefined : from
  let after: ConversationState | undefined
  async function work(tx: Transaction): Promise<{ result: A } | undefined> {
    const before = typeof from === 'function' ? await from(tx) : from
    if (!before) return undefined
    const result = await changeConversation(
      tx,
      { ...before.row },
      (conversation) => decision(Object.assign(conversation, { before, isFirstTry: before === seen })),
      {
        onlyOpenTurn: before.open.length === 1 ? before.open[0]?.id : undefined,
        onCommit(state) {
          after = state
          Context.get(services, KnownStates).remember(state)
        },
      },
    )
    return { result }
  }
  const decided = await runTransaction(services, work, seen)
  return decided && after && { ...decided, after }
}

async function decideNow<A>(
  services: Context.Context<StoreServices>,
  target: ConversationTarget,
  decision: Decision<A>,
  create: ((db: Sql) => Promise<unknown>) | undefined,
): Promise<Decided<A> | undefined> {
  const states = Context.get(services, KnownStates)
  const seen = states.get(target) ?? (await readState(Context.get(services, Store).sql, target))
  if (seen) {
    let hasDecided = false
    async function firstTry(conversation: ConversationInDecision): Promise<A> {
      const result = await decision(conversation)
      hasDecided = true
      return result
    }
    try {
      return await commit(services, firstTry, seen)
    } catch (error) {
      states.forget(seen.row.id)
      // Even a refusal may come from the outdated state. But a try that may have committed is never repeated here.
      const isOutage = error instanceof OutageError || error instanceof StatementTimeoutError
      if (isOutage || (hasDecided && !wasRolledBack(error))) throw error
    }
  }
  return commit(
    services,
    decision,
    async ({ db }) => (await Promise.all([create?.(db), lockState(db, target)]))[1],
  )
}

/**
 * Undefined if there is no such conversation. `create` makes one that may be missing. After an outage, the decision may
 * have been committed.
 */
export function decide<A>(
  services: Context.Context<StoreServices>,
  target: ConversationTarget,
  decision: Decision<A>,
  create?: (db: Sql) => Promise<unknown>,
): Promise<Decided<A> | undefined> {
  return Context.get(services, KnownStates).oneAtATime(target, () =>
    decideNow(services, target, decision, create),
  )
}
