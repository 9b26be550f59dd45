import type { Connection } from '@turnkeep/contracts'
import type { ReactNode } from 'react'
import { t } from '../text/index.ts'
import { Badge, type Tone } from '../ui/badge.tsx'

const TONES: Record<Connection['state'], Tone> = { connected: 'good', lapsed: 'bad', missing: 'neutral' }

export function StateBadge({ state }: Pick<Connection, 'state'>): ReactNode {
  return <Badge tone={TONES[state]}>{t.connections.states[state]}</Badge>
}

export function SourceName({ source, isShared }: { source: string; isShared: boolean }): ReactNode {
  return (
    <div className="flex flex-wrap items-center gap-x-2">
      <span className="font-medium">{source}</span>
      {isShared && <Badge tone="info">{t.connections.shared}</Badge>}
    </div>
  )
}
