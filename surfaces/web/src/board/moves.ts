/** The board's columns, and which of them an item can go to. */
import type { WorkSummary } from '@turnkeep/contracts'
import { t } from '../text/index.ts'
import { isOpen, isStuck } from './status.tsx'

export const COLUMNS = ['open', 'blocked', 'review', 'closed'] as const
export type ColumnName = (typeof COLUMNS)[number]

export function columnOf({ status }: WorkSummary): ColumnName {
  return COLUMNS.find((column) => column === status) ?? 'closed'
}

/** The server has the last word. This spares the reader a move that it would refuse. */
export function whyNotMoved({ tasks, held }: WorkSummary, to: ColumnName): string | undefined {
  if (to === 'blocked' || to === 'closed' || tasks.length === 0 || (held && to === 'open')) return undefined
  if (tasks.some(isStuck)) return t.board.tasksDecide.stuck
  if (tasks.some(isOpen)) return to === 'open' ? undefined : t.board.tasksDecide.unfinished
  return to === 'review' ? undefined : t.board.tasksDecide.finished
}
