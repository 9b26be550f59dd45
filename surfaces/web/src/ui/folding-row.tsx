import { clsx } from 'clsx'
import { ChevronRight } from 'lucide-react'
import { type ReactNode, useState } from 'react'

export interface FoldingRowProps {
  summary: ReactNode
  /** For the row that holds the summary. */
  className?: string
  children: ReactNode
}

/** A row that unfolds. Its children are rendered, and so read what they need, only while it is open. */
export function FoldingRow({ summary, className, children }: FoldingRowProps): ReactNode {
  const [open, setOpen] = useState(false)
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary
        className={clsx(
          'flex min-h-8 list-none items-center gap-2 px-2 py-1 -outline-offset-2 hover:bg-sunken',
          className,
        )}
      >
        <ChevronRight className={clsx('size-3.5 text-soft', open && 'rotate-90')} />
        {summary}
      </summary>
      {open && <div className="flex flex-col gap-3 px-3 pt-1 pb-3 sm:pl-8">{children}</div>}
    </details>
  )
}
