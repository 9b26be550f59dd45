import type { ReactNode } from 'react'
import { Scroller } from '../ui/page.tsx'

/** The part of a conversation's page that scrolls. */
export function Pane({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <Scroller label={label} className="min-h-0 min-w-0 flex-1">
      <div className="mx-auto flex min-h-full max-w-5xl flex-col gap-6 p-4 md:p-6">{children}</div>
    </Scroller>
  )
}
