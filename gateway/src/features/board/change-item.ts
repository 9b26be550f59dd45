/**
 * Every change to a work item goes through `changeItem`, under the lock on the workspace's board. The same transaction
 * derives the new statuses, writes the history, sends notices and starts the tasks that have become ready.
 */
import type { Config } from '@turnkeep/contracts'
import type { ItemPatch, Ref } from '@turnkeep/db'
import { findItem, insertChanges, lockBoard, nextTask, readTasks, updateItem, updateTask } from '@turnkeep/db'
import { notFound } from '../../access/refusal.ts'
import type { Transaction } from '../../core/database/store.ts'
import type { Actor } from './actor.ts'
import { deriveTaskStates, statusOfItem } from './graph.ts'
import type { ItemHistoryEntry, LockedItem } from './locked-item.ts'
import { boardConfigOf, isClosed } from './locked-item.ts'
import { markItem } from './marks.ts'
import { announceChange } from './notices.ts'
import { startRun } from './runs.ts'

async function updateStatuses({ item, tasks, setTask, setItem, log }: LockedItem): Promise<void> {
  if (isClosed(item)) return
  const derived = deriveTaskStates(tasks)
  for (const task of tasks) {
    const next = derived.get(task.key)
    if (next && (next.status !== task.status || next.reason !== task.reason)) await setTask(task, next)
  }
  const derivedStatus = statusOfItem(tasks, item.stage)
  const needsNoVerdict =
    item.workflow !== null && item.criteria.length === 0 && tasks.every((task) => task.status === 'done')
  const status = derivedStatus === 'review' && needsNoVerdict ? 'done' : derivedStatus
  if (status === item.status) return
  setItem({ status, version: item.version + 1 })
  log({ what: `item.${status}`, detail: '' })
}

async function applyChange(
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
    setItem: (update) => void Object.assign(locked.item, Object.assign(patch, update)),
    async setTask(task, update, by) {
      const { status, reason } = update
      if (status && status !== task.status)
        changes.push({
          what: `task.${status}`,
          task: task.key,
          detail: reason ?? '',
          actor: by?.authority.principal ?? null,
        })
      const next = { version: task.version + 1, ...update }
      await updateTask(tx.buffered, task, next)
      Object.assign(task, next)
    },
  }
  await work(locked)
  markItem(locked, actor?.lineage.mark)
  await updateStatuses(locked)
  if (changes.length === 0) return

  const { id: itemId, workspaceId, lastSeq } = before
  await insertChanges(
    tx.buffered,
    changes.map((change, index) => ({ ...change, itemId, workspaceId, seq: lastSeq + index + 1 })),
  )
  const closes = isClosed(locked.item) && !isClosed(before)
  await updateItem(tx.db, ref, { ...patch, lastSeq: lastSeq + changes.length }, closes)
  await announceChange(locked, before.status, changes, actor)
}

/**
 * Runs `work` on the item, and then starts every ready task of the board for which there is room, oldest first. `actor`
 * is undefined for a change that the board makes by itself, as when a run ends.
 */
export async function changeItem(
  tx: Transaction,
  config: Config,
  ref: Ref,
  actor: Actor | undefined,
  work: (locked: LockedItem) => Promise<void>,
): Promise<void> {
  const { workspaceId } = ref
  await lockBoard(tx.buffered, workspaceId)
  await applyChange(tx, config, ref, actor, work)
  while (true) {
    const next = await nextTask(tx.db, workspaceId, boardConfigOf(config, workspaceId).maxRunning)
    if (!next) return
    await applyChange(tx, config, { id: next.itemId, workspaceId }, undefined, (locked) =>
      startRun(locked, next.key),
    )
  }
}
