import type { ActionStatus } from '@turnkeep/contracts'
import { Ban, Check, CircleHelp, CircleX, Clock, LoaderCircle, type LucideIcon } from 'lucide-react'
import type { ReactNode } from 'react'
import { t } from '../text/index.ts'
import { Badge, type Tone } from '../ui/badge.tsx'

const LOOKS: Record<ActionStatus, [Tone, LucideIcon, string]> = {
  requested: ['neutral', Clock, ''],
  waiting: ['neutral', Clock, ''],
  approved: ['info', Clock, ''],
  running: ['info', LoaderCircle, 'motion-safe:animate-spin'],
  succeeded: ['good', Check, 'text-good'],
  failed: ['bad', CircleX, 'text-bad'],
  denied: ['neutral', Ban, ''],
  cancelled: ['neutral', Ban, ''],
  unknown: ['warn', CircleHelp, 'text-warn'],
}

export function OutcomeIcon({ status }: { status: ActionStatus }): ReactNode {
  const [, Icon, className] = LOOKS[status]
  return <Icon className={className} />
}

export function OutcomeBadge({ status }: { status: ActionStatus }): ReactNode {
  return <Badge tone={LOOKS[status][0]}>{t.approvals.outcomes[status]}</Badge>
}
