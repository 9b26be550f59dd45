/** Every change to a work item goes through here, under its board's lock, together with all that follows from it. */
import type { Config } from '@turnkeep/contracts'
import type { ItemPatch, Ref } from '@turnkeep/db'
import { findItem, insertChanges, lockBoard, nextTask, readTasks, updateItem, updateTask } from '@turnkeep/db'
import { notFound } from '../../access/refusal.ts'
import type { Transaction } from '../../core/database/store.ts'
import type { Actor } from './actor.ts'
import { standings, statusOfItem } from './graph.ts'
import type { ItemHistoryEntry, LockedItem } from './locked.ts'
import { boardOf, isClosed } from './locked.ts'
import { tellOfChange } from './notices.ts'
import { startRun } from './runs.ts'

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
          actor: by?.authority.principal ?? null,
        })
      const next = { version: task.version + 1, ...more }
      await updateTask(tx.buffered, task, next)
      Object.assign(task, next)
    },
  }
  await work(locked)
  await deriveStatuses(locked)
  if (changes.length === 0) return

  const { id: itemId, workspaceId, lastSeq } = before
  await insertChanges(
    tx.buffered,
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
  await lockBoard(tx.buffered, workspaceId)
  await applyTo(tx, config, ref, actor, work)
  while (true) {
    const next = await nextTask(tx.db, workspaceId, boardOf(config, workspaceId).maxRunning)
    if (!next) return
    await applyTo(tx, config, { id: next.itemId, workspaceId }, undefined, (locked) =>
      startRun(locked, next.key),
    )
  }
}
