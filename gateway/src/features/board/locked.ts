/** Every change to an item goes through here, under its board's lock, and takes all that follows from it along. */
import { BoardConfig, type Config } from '@turnkeep/contracts'
import {
  type ChangeRow,
  findItem,
  type ItemPatch,
  type ItemRow,
  insertChanges,
  lockBoard,
  nextTask,
  type Ref,
  readTasks,
  type TaskPatch,
  type TaskRow,
  updateItem,
  updateTask,
} from '@turnkeep/db'
import { notFound } from '../../access/refusal.ts'
import type { Transaction } from '../../core/database/store.ts'
import type { Actor } from './actor.ts'
import { standings, statusOfItem } from './graph.ts'
import { tellOfChange } from './notices.ts'
import { startRun } from './runs.ts'

const DEFAULTS = BoardConfig.parse({})

export const boardOf = (config: Config, workspaceId: string): BoardConfig =>
  config.workspaces[workspaceId]?.board ?? DEFAULTS

export type ItemHistoryEntry = Pick<ChangeRow, 'what' | 'detail'> &
  Partial<Pick<ChangeRow, 'task' | 'record' | 'actor'>>

/** Whoever refuses a change does so before its first write, because a tool's refusal is committed as its result. */
export interface LockedItem {
  readonly tx: Transaction
  readonly config: Config
  readonly item: ItemRow
  readonly tasks: TaskRow[]
  /** Adds to the history. */
  log(change: ItemHistoryEntry): void
  setItem(patch: ItemPatch): void
  /** A new status goes into the history by itself. */
  setTask(task: TaskRow, patch: TaskPatch, by?: Actor): Promise<void>
}

export const isClosed = ({ status }: Pick<ItemRow, 'status'>): boolean =>
  ['done', 'failed', 'cancelled'].includes(status)

async function deriveStatuses({ item, tasks, setTask, setItem, log }: LockedItem): Promise<void> {
  if (isClosed(item)) return
  const derived = standings(tasks)
  for (const task of tasks) {
    const next = derived.get(task.key)
    if (next && (next.status !== task.status || next.reason !== task.reason)) await setTask(task, next)
  }
  const following = statusOfItem(tasks, item.stage)
  const needsNoVerdict =
    item.workflow !== null && item.criteria.length === 0 && tasks.every((task) => task.status === 'done')
  const status = following === 'review' && needsNoVerdict ? 'done' : following
  if (status === item.status) return
  setItem({ status, version: item.version + 1 })
  log({ what: `item.${status}`, detail: '' })
}

async function applyTo(
  tx: Transaction,
  config: Config,
  ref: Ref,
  actor: Actor | undefined,
  work: (locked: LockedItem) => Promise<void>,
): Promise<void> {
  const before = await findItem(tx.db, { workspaceId: ref.workspaceId }, ref.id)
  if (!before) throw notFound('work item', ref.id)
  const changes: ItemHistoryEntry[] = []
  const patch: ItemPatch = {}
  const locked: LockedItem = {
    tx,
    config,
    item: { ...before },
    tasks: await readTasks(tx.db, ref),
    log: (change) => void changes.push(change),
    setItem: (more) => void Object.assign(locked.item, Object.assign(patch, more)),
    async setTask(task, more, by) {
      const { status, reason } = more
      if (status && status !== task.status)
        changes.push({
          what: `task.${status}`,
          task: task.key,
          detail: reason ?? '',
          actor: by?.principal ?? null,
        })
      const next = { version: task.version + 1, ...more }
      await updateTask(tx.later, task, next)
      Object.assign(task, next)
    },
  }
  await work(locked)
  await deriveStatuses(locked)
  if (changes.length === 0) return

  const { id: itemId, workspaceId, lastSeq } = before
  await insertChanges(
    tx.later,
    changes.map((change, index) => ({ ...change, itemId, workspaceId, seq: lastSeq + index + 1 })),
  )
  const closes = isClosed(locked.item) && !isClosed(before)
  await updateItem(tx.db, ref, { ...patch, lastSeq: lastSeq + changes.length }, closes)
  await tellOfChange(locked, before.status, changes, actor)
}

/** Runs `work`, and then starts whatever is ready on the whole board, oldest first. The board itself has no `actor`. */
export async function changeItem(
  tx: Transaction,
  config: Config,
  ref: Ref,
  actor: Actor | undefined,
  work: (locked: LockedItem) => Promise<void>,
): Promise<void> {
  const { workspaceId } = ref
  await lockBoard(tx.later, workspaceId)
  await applyTo(tx, config, ref, actor, work)
  while (true) {
    const next = await nextTask(tx.db, workspaceId, boardOf(config, workspaceId).maxRunning)
    if (!next) return
    await applyTo(tx, config, { id: next.itemId, workspaceId }, undefined, (locked) =>
      startRun(locked, next.key),
    )
  }
}
