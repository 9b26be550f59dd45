/** Moving a card between columns by keyboard. The card stays where it is until it is dropped. */
import type { WorkSummary } from '@turnkeep/contracts'
import { type ComponentProps, useState } from 'react'
import { t } from '../text/index.ts'
import { COLUMNS, type ColumnName, columnOf } from './moves.ts'

const words = t.board
const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 }

export interface Carrying {
  /** The column that the carried card would be dropped on. */
  over: ColumnName | undefined
  /** For screen readers. */
  announcement: string
  /** The props of the button that carries a card. */
  gripOf: (item: WorkSummary) => ComponentProps<'button'>
}

export function useCarrying(onDrop: (item: WorkSummary, to: ColumnName) => void): Carrying {
  const [carried, setCarried] = useState<{ id: string; over: ColumnName }>()
  const [ending, setEnding] = useState('')

  function end(how: string): void {
    setCarried(undefined)
    setEnding(how)
  }

  function gripOf(item: WorkSummary): ComponentProps<'button'> {
    const { id } = item
    if (carried?.id !== id)
      return { 'aria-pressed': false, onClick: () => setCarried({ id, over: columnOf(item) }) }
    const { over } = carried
    return {
      'aria-pressed': true,
      onBlur: () => end(words.putBack),
      onClick() {
        end(words.dropped(words.columns[over]))
        onDrop(item, over)
      },
      onKeyDown(event) {
        if (event.key === 'Escape') end(words.putBack)
        const step = STEPS[event.key]
        if (!step) return
        event.preventDefault()
        setCarried({ id, over: COLUMNS[COLUMNS.indexOf(over) + step] ?? over })
      },
    }
  }

  const announcement = carried ? words.over(words.columns[carried.over]) : ending
  return { over: carried?.over, announcement, gripOf }
}
