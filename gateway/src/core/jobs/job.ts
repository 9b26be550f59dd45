/**
 * A transaction locks one conversation, so whatever must follow in another, or later, is a job: a job that
 * is enqueued with its cause and removed with its effect, and so happens exactly once.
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

/** Its name and payload are stored, so both must stay readable. Register it in `errands.ts`. */
export function defineJob<Payload>(
  name: string,
  schema: z.ZodType<Payload>,
  run: (tx: Transaction, workspaceId: string, payload: Payload, config: Config) => Promise<unknown>,
): Job<Payload> {
  return {
    name,
    async send(tx, workspaceId, payload, at) {
      await tx.queue.sendJob(tx.later, { name, workspaceId, payload, tries: 0 }, at)
      if (at === undefined) tx.hint({ kind: 'job', key: 'due' })
    },
    run: (tx, workspaceId, payload, config) => run(tx, workspaceId, schema.parse(payload), config),
  }
}
