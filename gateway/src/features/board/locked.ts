/** A work item as it is seen while its board is locked. */
import { BoardConfig, type Config } from '@turnkeep/contracts'
import type { ChangeRow, ItemPatch, ItemRow, TaskPatch, TaskRow } from '@turnkeep/db'
import type { Transaction } from '../../core/database/store.ts'
import type { Actor } from './actor.ts'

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

/** One change to an item, as a caller of the API or an agent asks for it. */
export type Edit<Input> = (locked: LockedItem, input: Input, actor: Actor) => Promise<void>
