/**
 * A query calls `notifyChanged` when it changes what a list in the API shows, so that subscribers can read the list
 * again. This runs no SQL.
 */
import type { ChangeSubject, Topic } from '@turnkeep/contracts'
import { type Pipeline, unwrap, type Writer } from './sql.ts'

/**
 * Call this after the write: in a transaction the change is announced after the commit, and otherwise at once. Pass
 * the row itself as `subject` where you have it. The more is known about the row, the more tokens may be told.
 */
export function notifyChanged(db: Writer | Pipeline, topic: Topic, subject: ChangeSubject): void {
  const { workspaceId, agent, audience, issuer, shared } = subject
  unwrap(db).onChange?.({ topic, workspaceId, agent, audience, issuer, shared })
}
