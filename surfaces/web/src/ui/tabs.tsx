import type { ReactNode } from 'react'
import { NavLink } from 'react-router'

export interface Tab {
  to: string
  label: string
  /** Current only at exactly this URL, and not below it. */
  end?: boolean
  count?: number
}

/** Tabs are links, so that each has a URL. */
export function Tabs({ label, tabs }: { label: string; tabs: Tab[] }): ReactNode {
  return (
    <nav aria-label={label} className="flex max-w-full gap-1 overflow-x-auto">
      {tabs.map(({ to, label, end, count }) => (
        <NavLink
          key={to}
          to={to}
          end={end}
          className="flex h-7 pointer-coarse:h-9 shrink-0 items-center gap-1.5 rounded-md px-2.5 font-medium text-soft -outline-offset-2 hover:text-ink aria-[current]:bg-hover aria-[current]:text-ink"
        >
          {label}
          {count ? <span className="text-soft text-xs tabular-nums">{count}</span> : null}
        </NavLink>
      ))}
    </nav>
  )
}
