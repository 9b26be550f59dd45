import { Meter } from '@base-ui/react/meter'
import type { BudgetUse } from '@turnkeep/contracts'
import type { ReactNode } from 'react'
import { formatCompact, formatDollars, formatNumber, markEstimate } from '../text/format.ts'
import { t } from '../text/index.ts'

const NEARLY_SPENT = 0.8

export const MEASURES = {
  tokens: { cap: 'tokensPerDay', format: formatCompact },
  cost: { cap: 'costPerDay', format: formatDollars },
} as const
export type Measure = keyof typeof MEASURES

/** Today's spend, against its cap if it has one. */
export function BudgetMeter({ use, of }: { use: BudgetUse | undefined; of: Measure }): ReactNode {
  if (!use) return null
  const { format } = MEASURES[of]
  const [spent, cap] = [use[of], use[MEASURES[of].cap]]
  const isEstimate = use.estimatedTokens > 0
  const figure = markEstimate(format(spent), isEstimate)
  const title = isEstimate ? t.overview.spend.estimated(formatNumber(use.estimatedTokens)) : undefined
  if (cap === null)
    return (
      <span className="tabular-nums" title={title}>
        {spent > 0 ? figure : '–'}
      </span>
    )
  const colour = spent >= cap ? 'bg-bad' : spent >= cap * NEARLY_SPENT ? 'bg-warn' : 'bg-accent'
  return (
    <Meter.Root
      value={spent}
      max={cap}
      aria-label={t.agents.today[of]}
      className="flex max-w-44 flex-col gap-1"
    >
      <span className="whitespace-nowrap tabular-nums" title={title}>
        {figure} <span className="text-soft">/ {format(cap)}</span>
      </span>
      <Meter.Track className="h-1 overflow-hidden rounded-full bg-hover">
        <Meter.Indicator className={colour} />
      </Meter.Track>
    </Meter.Root>
  )
}
