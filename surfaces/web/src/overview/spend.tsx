import type { BudgetUse } from '@turnkeep/contracts'
import type { ReactNode } from 'react'
import { BudgetMeter, MEASURES, type Measure } from '../agents/budget.tsx'
import { FIGURES_MS } from '../agents/list.tsx'
import { type ItemOf, useRead } from '../api/hooks.ts'
import { formatNumber } from '../text/format.ts'
import { t } from '../text/index.ts'
import { locale } from '../text/language.ts'
import { Loaded } from '../ui/states.tsx'
import { Chart } from './chart.tsx'

const words = t.overview.spend

const DAY_MS = 86_400_000
const UTC_DAYS = new Intl.DateTimeFormat(locale, { month: 'short', day: 'numeric', timeZone: 'UTC' })
const formatDay = (day: string): string => UTC_DAYS.format(new Date(day))

type Day = Record<Measure, number> & { at: string }

/** Oldest first, with the days on which nothing was spent. */
function byDay(usage: ItemOf<'usage.list'>[], days: number): Day[] {
  return Array.from({ length: days }, (_, index) => {
    const at = new Date(Date.now() - (days - 1 - index) * DAY_MS).toISOString().slice(0, 10)
    const own = usage.filter(({ day }) => day === at)
    return {
      at,
      tokens: own.reduce((sum, row) => sum + row.inputTokens + row.outputTokens, 0),
      cost: own.reduce((sum, row) => sum + (row.cost ?? 0), 0),
    }
  })
}

function SpendChart({
  of,
  rows,
  budget,
}: {
  of: Measure
  rows: Day[]
  budget: BudgetUse | undefined
}): ReactNode {
  const { format } = MEASURES[of]
  const cap = budget?.[MEASURES[of].cap]
  return (
    <Chart
      title={words.perDay[of]}
      rows={rows}
      series={[{ label: words.perDay[of], colour: 'accent', value: (row) => row[of] }]}
      format={format}
      fractions={of === 'cost'}
      formatTick={formatDay}
      formatMoment={formatDay}
      limit={cap ? { value: cap, label: words.budget(format(cap)) } : undefined}
      empty={words.none[of]}
      footer={
        budget && (
          <div className="flex items-start gap-2">
            {t.agents.today[of]}
            <div className="flex-1 text-ink">
              <BudgetMeter use={budget} of={of} />
            </div>
          </div>
        )
      }
    />
  )
}

export interface SpendProps {
  days: number
  workspace: string | undefined
  agent: string | undefined
}

export function Spend({ days, workspace, agent }: SpendProps): ReactNode {
  const usage = useRead('usage.list', { days, workspace }, { everyMs: FIGURES_MS })
  const budgets = useRead('budgets.list', {}, { everyMs: FIGURES_MS }).data?.items ?? []
  const budget = budgets.find((each) => each.workspace === workspace && each.agent === (agent ?? null))
  return (
    <Loaded query={usage}>
      {({ items }) => {
        const own = items.filter((row) => row.agent === (agent ?? row.agent))
        const rows = byDay(own, days)
        const estimatedTokens = own.reduce((sum, row) => sum + row.estimatedTokens, 0)
        return (
          <div className="grid gap-3 md:grid-cols-2">
            <SpendChart of="tokens" rows={rows} budget={budget} />
            <SpendChart of="cost" rows={rows} budget={budget} />
            {estimatedTokens > 0 && (
              <p className="text-soft text-xs md:col-span-2">
                {words.estimated(formatNumber(estimatedTokens))}
              </p>
            )}
          </div>
        )
      }}
    </Loaded>
  )
}
