/**
 * A work item and its tasks while the board is locked, with the functions that change them. `changeItem` provides it.
 */
import { BoardConfig, type Config } from '@turnkeep/contracts'
import type { ChangeRow, ItemPatch, ItemRow, TaskPatch, TaskRow } from '@turnkeep/db'
import type { Transaction } from '../../core/database/store.ts'
import type { Actor } from './actor.ts'

const DEFAULTS = BoardConfig.parse({})

export const boardConfigOf = (config: Config, workspaceId: string): BoardConfig =>
  config.workspaces[workspaceId]?.board ?? DEFAULTS

export type ItemHistoryEntry = Pick<ChangeRow, 'what' | 'detail'> &
  Partial<Pick<ChangeRow, 'task' | 'record' | 'actor'>>

/**
 * Code that refuses a change must do so before its first write. In a tool, a refusal does not roll the transaction
 * back: it is committed as the tool's result.
 */
export interface LockedItem {
  readonly tx: Transaction
  readonly config: Config
  readonly item: ItemRow
  readonly tasks: TaskRow[]
  /** Adds an entry to the item's history. */
  log(change: ItemHistoryEntry): void
  setItem(patch: ItemPatch): void
  /** Also logs a change of status in the history. It raises the version, unless `patch` gives one. */
  setTask(task: TaskRow, patch: TaskPatch, by?: Actor): Promise<void>
}

export const isClosed = ({ status }: Pick<ItemRow, 'status'>): boolean =>
  ['done', 'failed', 'cancelled'].includes(status)

/** One change to an item, as a caller of the API or an agent asks for it. */
export type Edit<Input> = (locked: LockedItem, input: Input, actor: Actor) => Promise<void>
