import type { ReactNode } from 'react'
import { t } from '../text/index.ts'
import { Badge } from '../ui/badge.tsx'
import { useNeeds } from './entries.tsx'

export function InboxCount(): ReactNode {
  const groups = useNeeds()
  const count = groups.flatMap(({ entries }) => entries).filter(({ isQuiet }) => !isQuiet).length
  if (count === 0) return null
  const shown = `${count}${groups.some(({ list }) => list.hasNextPage) ? '+' : ''}`
  return (
    <Badge tone="accent" title={t.inbox.count(shown)} className="ml-auto tabular-nums">
      {shown}
    </Badge>
  )
}
