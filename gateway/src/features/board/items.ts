/** Creating, changing and closing work items. */

import { randomUUID } from 'node:crypto'
import {
  type Closing,
  type Config,
  type ItemChange,
  type Move,
  mayControl,
  type NewItem,
  NO_MARK,
  principalId,
  type WorkflowInputs,
} from '@turnkeep/contracts'
import { countUnclosedItems, findItemByKey, hashJson, insertItem, lockBoard } from '@turnkeep/db'
import { refuse } from '../../access/refusal.ts'
import { scopeOf } from '../../access/scope.ts'
import type { Transaction } from '../../core/database/store.ts'
import { type Actor, makerOf } from './actor.ts'
import { changeItem } from './change-item.ts'
import { isOpen, statusOfItem } from './graph.ts'
import type { Edit } from './locked-item.ts'
import { boardConfigOf, isClosed, type LockedItem } from './locked-item.ts'
import { stopRun } from './runs.ts'
import { checkMayChangeBriefing, checkNewTasks, checkVersion, type PlannedTask, storeTasks } from './tasks.ts'

export interface PlannedItem extends NewItem {
  tasks?: PlannedTask[] | undefined
  key?: string | undefined
  shared?: boolean | undefined
  workflow?: { name: string; agent: string; inputs: WorkflowInputs }
}

export interface CreatedItem {
  itemId: string
  duplicate: boolean
}

/** Locks no existing conversation, so the caller may already have locked one. */
export async function createItem(
  tx: Transaction,
  config: Config,
  actor: Actor,
  plan: PlannedItem,
): Promise<CreatedItem> {
  const {
    workspaceId,
    authority: { principal },
    issuer,
    from,
  } = actor
  const { title, description = '', criteria = [], tasks = [], shared, workflow } = plan
  const madeBy = principalId(principal)
  const key = plan.key === undefined ? null : hashJson([madeBy, workflow?.name ?? null, plan.key])
  await lockBoard(tx.buffered, workspaceId)
  const existing = key === null ? undefined : await findItemByKey(tx.db, workspaceId, key)
  if (existing) return { itemId: existing.id, duplicate: true }

  const { maxOpenItems } = boardConfigOf(config, workspaceId)
  if ((await countUnclosedItems(tx.db, workspaceId, madeBy)) >= maxOpenItems)
    throw refuse(
      'conflict',
      `One principal may have ${maxOpenItems} unclosed work items. Close or cancel some.`,
    )
  await checkNewTasks(tx.db, config, actor, [], tasks)
  const agent = from?.agent ?? workflow?.agent ?? tasks.find((task) => task.agent)?.agent ?? null
  const item = await insertItem(tx.db, {
    id: randomUUID(),
    workspaceId,
    key,
    title,
    description,
    criteria,
    owner:
      plan.owner ??
      from?.agent ??
      workflow?.agent ??
      (principal.kind === 'person' ? `user:${principal.user}` : madeBy),
    audience: shared ? 'workspace' : actor.audience,
    issuer,
    scope: shared ? 'workspace' : scopeOf(actor),
    agent,
    maker: makerOf(actor),
    madeBy,
    // The change below adds the actor's.
    mark: NO_MARK,
    conversationId: from?.conversationId ?? null,
    route: from?.route ?? null,
    workflow: workflow?.name ?? null,
    inputs: workflow?.inputs ?? {},
  })
  await changeItem(tx, config, item, actor, async (locked) => {
    locked.log({ what: 'item.created', detail: title, actor: principal })
    await storeTasks(locked, tasks, actor)
  })
  return { itemId: item.id, duplicate: false }
}

/** The caller must have checked that the actor may see the item. */
export function editItem<Input>(
  tx: Transaction,
  config: Config,
  actor: Actor,
  id: string,
  edit: Edit<Input>,
  input: Input,
): Promise<void> {
  return changeItem(tx, config, { id, workspaceId: actor.workspaceId }, actor, async (locked) => {
    const { item } = locked
    if (!mayControl(actor.authority.principal, item.maker.authority.principal))
      throw refuse('forbidden', 'Only whoever made this item, or an operator, may change it.')
    if (isClosed(item)) throw refuse('conflict', `This item is closed as ${item.status}. Make a new one.`)
    await edit(locked, input, actor)
  })
}

export const reviseItem: Edit<ItemChange> = async (locked, change, actor) => {
  const { item, setItem, log } = locked
  checkVersion('This item', item.version, change.version)
  const {
    title = item.title,
    description = item.description,
    criteria = item.criteria,
    owner = item.owner,
  } = change
  const changed = (['title', 'description', 'criteria', 'owner'] as const).filter(
    (field) => change[field] !== undefined,
  )
  if (changed.length === 0)
    throw refuse('invalid_request', 'Give a title, description, criteria or owner to change.')
  if (changed.some((field) => field !== 'owner')) checkMayChangeBriefing(locked, actor)
  const detail = changed.map((field) => `${field} was ${JSON.stringify(item[field])}`).join('; ')
  log({ what: 'item.updated', detail, actor: actor.authority.principal })
  setItem({ title, description, criteria, owner, version: item.version + 1 })
}

function whyNotMoved({ tasks }: LockedItem, status: Move['status']): string {
  const keysOf = (some: typeof tasks): string => some.map(({ key }) => key).join(', ')
  const stuck = tasks.filter((task) => task.status === 'failed' || task.status === 'blocked')
  if (stuck.length > 0)
    return `These tasks have failed or are blocked: ${keysOf(stuck)}. Retry or cancel them first.`
  return status === 'review'
    ? `These tasks are still open: ${keysOf(tasks.filter(isOpen))}. Finish or cancel them first.`
    : 'All its tasks have ended. Add a task to open it again.'
}

/**
 * Sets an item's status by hand. A move that contradicts the statuses of its tasks is refused, except that an item can
 * always be blocked. Blocking does not stop tasks that are running.
 */
export const moveItem: Edit<Move> = async (locked, { version, status }, { authority: { principal } }) => {
  const { item, tasks, setItem, log } = locked
  checkVersion('This item', item.version, version)
  const derivedStatus = statusOfItem(tasks, status)
  // Unblocking is always allowed, whichever status the tasks then give the item.
  const unblocks = item.stage === 'blocked' && status === 'open'
  if (derivedStatus !== status && !unblocks) throw refuse('conflict', whyNotMoved(locked, status))
  if (item.stage === status && item.status === status) return
  setItem({ stage: status, status: derivedStatus, version: item.version + 1 })
  log({ what: `item.${derivedStatus}`, detail: '', actor: principal })
}

export const closeItem: Edit<Closing> = async (
  locked,
  { version, verdicts = [], summary, cancel },
  actor,
) => {
  const { item, tasks } = locked
  checkVersion('This item', item.version, version)
  const open = tasks.filter(isOpen)
  if (!cancel && open.length > 0)
    throw refuse(
      'conflict',
      `These tasks are still open: ${open.map(({ key }) => key).join(', ')}. Finish or cancel them first.`,
    )
  if (verdicts.length !== item.criteria.length && !(cancel && verdicts.length === 0))
    throw refuse(
      'invalid_request',
      `verdicts: Give one for each criterion, in order. There are ${item.criteria.length}.`,
    )

  for (const task of open) {
    await stopRun(locked, task, actor)
    await locked.setTask(task, { status: 'cancelled', reason: 'Its item was cancelled.' }, actor)
  }
  const isMet =
    verdicts.length > 0 ? verdicts.every(({ met }) => met) : tasks.every((task) => task.status !== 'failed')
  const status = cancel ? 'cancelled' : isMet ? 'done' : 'failed'
  locked.setItem({ status, closing: { verdicts, summary }, version: item.version + 1 })
  locked.log({ what: `item.${status}`, detail: summary ?? '', actor: actor.authority.principal })
}
