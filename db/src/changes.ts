/**
 * A query calls `notifyChanged` when it changes what a list in the API shows, so that subscribers can read the list
 * again. This runs no SQL.
 */
import type { Change, ChangeSubject, Topic } from '@turnkeep/contracts'
import type { Pipeline, Writer } from './sql.ts'
import type { Sql } from './tables.ts'

export type ChangeListener = (change: Change) => void

const listeners = new WeakMap<Writer | Pipeline, ChangeListener>()

export function withChangeListener(listener: ChangeListener, db: Sql): Sql {
  listeners.set(db, listener)
  return db
}

/**
 * Call this after the write: in a transaction the change is announced after the commit, and otherwise at once. Pass
 * the row itself as `subject` where you have it. The more is known about the row, the more tokens may be told.
 */
export function notifyChanged(db: Writer | Pipeline, topic: Topic, subject: ChangeSubject): void {
  const { workspaceId, agent, audience, issuer, shared } = subject
  listeners.get(db)?.({ topic, workspaceId, agent, audience, issuer, shared })
}
