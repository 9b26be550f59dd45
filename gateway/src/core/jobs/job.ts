/**
 * A transaction locks only one conversation. Whatever must follow in another conversation, or at a later time, is a
 * job. A job is enqueued in the transaction of its cause and removed in the transaction of its effect, so it happens
 * exactly once.
 */
import type { Config } from '@turnkeep/contracts'
import type { z } from 'zod'
import type { Transaction } from '../database/store.ts'

export interface Job<Payload = never> {
  name: string
  /** `at` is a time, or milliseconds from now by the database's clock. */
  send(tx: Transaction, workspaceId: string, payload: Payload, at?: Date | number): Promise<void>
  run(tx: Transaction, workspaceId: string, payload: unknown, config: Config): Promise<unknown>
}

/** The name and the payload are stored, so later releases must still read both. List the job in its feature's `jobs`. */
export function defineJob<Payload>(
  name: string,
  schema: z.ZodType<Payload>,
  run: (tx: Transaction, workspaceId: string, payload: Payload, config: Config) => Promise<unknown>,
): Job<Payload> {
  return {
    name,
    async send(tx, workspaceId, payload, at) {
      await tx.queue.sendJob(tx.buffered, { name, workspaceId, payload, tries: 0 }, at)
      if (at === undefined) tx.hint({ kind: 'job', key: 'due' })
    },
    run: (tx, workspaceId, payload, config) => run(tx, workspaceId, schema.parse(payload), config),
  }
}
