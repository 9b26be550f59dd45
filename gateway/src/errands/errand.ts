/**
 * A transaction locks one conversation, so whatever must follow in another, or later, is an errand: a job that
 * is enqueued with its cause and removed with its effect, and so happens exactly once.
 */
import type { Config } from '@turnkeep/contracts'
import type { z } from 'zod'
import type { Unit } from '../store.ts'

export interface Errand<Payload = never> {
  name: string
  /** `at` is a time, or milliseconds from now by the database's clock. */
  send(unit: Unit, workspaceId: string, payload: Payload, at?: Date | number): Promise<void>
  run(unit: Unit, workspaceId: string, payload: unknown, config: Config): Promise<unknown>
}

/** Its name and payload are stored, so both must stay readable. Register it in `errands.ts`. */
export function defineErrand<Payload>(
  name: string,
  schema: z.ZodType<Payload>,
  run: (unit: Unit, workspaceId: string, payload: Payload, config: Config) => Promise<unknown>,
): Errand<Payload> {
  return {
    name,
    async send(unit, workspaceId, payload, at) {
      await unit.queue.sendErrand(unit.later, { name, workspaceId, payload, tries: 0 }, at)
      if (at === undefined) unit.hint({ kind: 'errand', key: 'due' })
    },
    run: (unit, workspaceId, payload, config) => run(unit, workspaceId, schema.parse(payload), config),
  }
}
