/** A work item has one mark for all that it holds: its text, its tasks and their outputs, its records and its values. */
import { type Mark, markToPassOn, mergeMarks, NO_MARK, outsideMark, privateMark } from '@turnkeep/contracts'
import type { ItemRow, Maker } from '@turnkeep/db'
import type { LockedItem } from './locked-item.ts'

type MarkedItem = Pick<ItemRow, 'mark' | 'maker'>

/** Of an item from 0.1.0, it is known only whether a webhook made it. */
export function markOfItem({ mark, maker }: MarkedItem): Mark {
  if (mark) return mark
  return mergeMarks(
    privateMark('work'),
    maker.authority.policySurface === 'webhook' ? outsideMark('webhook:') : NO_MARK,
  )
}

/** What a conversation takes in by reading an item. Work that began elsewhere is private data, as a memory is. */
export function markOfReading(item: MarkedItem & Pick<ItemRow, 'conversationId'>, readerId: string): Mark {
  return mergeMarks(markOfItem(item), item.conversationId === readerId ? NO_MARK : privateMark('work'))
}

export function markItem({ item, setItem }: LockedItem, added: Mark | undefined): void {
  setItem({ mark: markToPassOn(mergeMarks(markOfItem(item), added)) })
}

/** For a message that quotes an item, and runs with the maker's authority. */
export function withMark(maker: Maker, added: Mark): Maker {
  return { ...maker, lineage: { ...maker.lineage, mark: mergeMarks(maker.lineage.mark, added) } }
}
