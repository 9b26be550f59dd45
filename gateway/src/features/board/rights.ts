/** A task runs with its maker's rights, so no one's words may run with rights that they lack. */
import { mayControl, principalId } from '@turnkeep/contracts'
import type { Maker, TaskRow } from '@turnkeep/db'
import { refuse } from '../../access/refusal.ts'
import type { LockedItem } from './locked.ts'

/** Whether a list of tools narrows the first and not the second. */
function isNarrower({ mandate }: Maker, other: Maker): boolean {
  const theirs = other.mandate.tools?.map(String) ?? []
  return mandate.tools?.some((list) => !theirs.includes(String(list))) ?? false
}

export function hasSameRights(a: Maker, b: Maker): boolean {
  return principalId(a.principal) === principalId(b.principal) && !isNarrower(a, b) && !isNarrower(b, a)
}

/** Whether the actor may set a task going, or add to its prompt, while it keeps its maker's rights. */
export function mayDirect(actor: Maker, { maker }: TaskRow): boolean {
  return mayControl(actor.principal, maker.principal) && !isNarrower(actor, maker)
}

/** For a change to what every task of the item is told. */
export function checkBriefing({ tasks }: LockedItem, actor: Maker): void {
  const mayRun = ({ agent, status }: TaskRow): boolean =>
    agent !== null && status !== 'done' && status !== 'cancelled'
  const task = tasks.find((each) => mayRun(each) && !mayDirect(actor, each))
  if (task)
    throw refuse(
      'forbidden',
      `${task.key} would be told this, and runs with rights that you lack. Wait until it is done, or cancel it.`,
    )
}
