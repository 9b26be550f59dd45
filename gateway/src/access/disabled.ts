/** How a disabled person is refused. It is the same on every surface, since each comes by intake or a decision. */
import type { Principal } from '@turnkeep/contracts'
import { type PersonState, readPersonState, type Sql } from '@turnkeep/db'
import { type Refusal, refuse } from './refusal.ts'

export const disabled = (): Refusal =>
  refuse('forbidden', 'This person’s access has been disabled. An admin can enable it again.')

/** Undefined for a service. `lock` is for whoever makes something that disabling must find. */
export async function readSenderState(
  db: Sql,
  workspaceId: string,
  principal: Principal,
  options?: { lock: boolean },
): Promise<PersonState | undefined> {
  if (principal.kind !== 'person') return undefined
  return readPersonState(db, { id: principal.personId, workspaceId }, options)
}

/** Undefined for a principal that may act. */
export const findDisabled: typeof readSenderState = async (...query) => {
  const state = await readSenderState(...query)
  return state?.disabledAt ? state : undefined
}
