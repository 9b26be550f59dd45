import { ChevronRight } from 'lucide-react'
import { type ReactNode, useState } from 'react'

/** One line that opens. Its children are rendered, and so read what they need, only while it is open. */
export function Disclosure({ line, children }: { line: ReactNode; children: ReactNode }): ReactNode {
  const [isOpen, setOpen] = useState(false)
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary className="-mx-2 flex h-7 pointer-coarse:h-9 list-none items-center gap-2 whitespace-nowrap rounded-md px-2 text-soft hover:bg-sunken">
        {line}
        <ChevronRight className={`ml-auto size-3.5 ${isOpen ? 'rotate-90' : ''}`} />
      </summary>
      {isOpen && <div className="mt-1 mb-2 ml-2 flex flex-col gap-2 border-l pl-4">{children}</div>}
    </details>
  )
}
