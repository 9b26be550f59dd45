/** A query that writes what a list shows says so with `notifyChanged`. That costs no statement. */
import type { Change, ChangeSubject, Topic } from '@turnkeep/contracts'
import type { Writer } from './sql.ts'
import type { Sql } from './tables.ts'

export type ChangeListener = (change: Change) => void

const listeners = new WeakMap<Writer, ChangeListener>()

export function heardBy(listener: ChangeListener, db: Sql): Sql {
  listeners.set(db, listener)
  return db
}

/**
 * In a transaction it is passed on after the commit, and otherwise at once, so call it after the write.
 * Give the row itself as `subject` where you have it: the more it says, the more tokens may be told.
 */
export function notifyChanged(db: Writer, topic: Topic, subject: ChangeSubject): void {
  const { workspaceId, agent, audience, issuer, shared } = subject
  listeners.get(db)?.({ topic, workspaceId, agent, audience, issuer, shared })
}
