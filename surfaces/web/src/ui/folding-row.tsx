import { clsx } from 'clsx'
import { ChevronRight } from 'lucide-react'
import { type ReactNode, useState } from 'react'

const LOOKS = {
  /** One of a list's or a table's rows. */
  row: { line: 'min-h-8 py-1 -outline-offset-2', arrow: '', body: 'gap-3 px-3 pt-1 pb-3 sm:pl-8' },
  /** One quiet line between paragraphs. */
  aside: {
    line: '-mx-2 h-7 pointer-coarse:h-9 whitespace-nowrap rounded-md text-soft',
    arrow: 'order-last ml-auto',
    body: 'mt-1 mb-2 ml-2 gap-2 border-l pl-4',
  },
}

export interface FoldingRowProps {
  summary: ReactNode
  look?: keyof typeof LOOKS
  /** For the row that holds the summary. */
  className?: string
  children: ReactNode
}

/** A row that unfolds. Its children are rendered, and so read what they need, only while it is open. */
export function FoldingRow({ summary, look = 'row', className, children }: FoldingRowProps): ReactNode {
  const [open, setOpen] = useState(false)
  const { line, arrow, body } = LOOKS[look]
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className={clsx('flex list-none items-center gap-2 px-2 hover:bg-sunken', line, className)}>
        <ChevronRight className={clsx('size-3.5 text-soft', arrow, open && 'rotate-90')} />
        {summary}
      </summary>
      {open && <div className={clsx('flex flex-col', body)}>{children}</div>}
    </details>
  )
}
