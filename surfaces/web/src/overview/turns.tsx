import type { Stats, StatsRange } from '@turnkeep/contracts'
import type { ReactNode } from 'react'
import { formatCompact, formatDateTime, formatDuration, formatNumber } from '../text/format.ts'
import { t } from '../text/index.ts'
import { locale } from '../text/language.ts'
import { Chart, type Series } from './chart.tsx'

const words = t.overview.activity

type Bucket = Stats['buckets'][number]

const HOURS = new Intl.DateTimeFormat(locale, { hour: 'numeric' })
const DAYS = new Intl.DateTimeFormat(locale, { month: 'short', day: 'numeric' })

const FAILED: Series<Bucket> = { label: words.failed, colour: 'bad', value: (row) => row.failed }
const OUTCOMES: Series<Bucket>[] = [
  { label: words.completed, colour: 'accent', value: (row) => row.completed },
  { label: words.cancelled, colour: 'edge', value: (row) => row.cancelled },
  FAILED,
]
const LATENCIES: Series<Bucket>[] = [
  { label: words.median, colour: 'accent', value: (row) => row.medianMs },
  { label: words.p95, colour: 'info', value: (row) => row.p95Ms },
]

const formatLatency = (ms: number | null): string => (ms === null ? '–' : formatDuration(ms))

export function Figures({ stats: { total, open } }: { stats: Stats }): ReactNode {
  const ended = total.completed + total.failed + total.cancelled
  const share = (total.failed / (ended || 1)).toLocaleString(locale, {
    style: 'percent',
    maximumFractionDigits: 1,
  })
  const tiles = [
    [words.turns, formatNumber(ended), words.ofThemCompleted(formatNumber(total.completed))],
    [words.failed, formatNumber(total.failed), words.ofTurns(share)],
    [words.medianLatency, formatLatency(total.medianMs), `${words.p95} ${formatLatency(total.p95Ms)}`],
    [
      words.running,
      formatNumber(open.running),
      words.open(formatNumber(open.queued), formatNumber(open.waiting)),
    ],
  ]
  return (
    <dl className="grid grid-cols-2 gap-px overflow-hidden rounded-lg border bg-line md:grid-cols-4">
      {tiles.map(([label, value, note]) => (
        <div key={label} className="bg-panel px-4 py-3">
          <dt className="text-soft">{label}</dt>
          <dd className="font-semibold text-2xl tabular-nums tracking-tight">{value}</dd>
          <dd className="text-soft text-xs">{note}</dd>
        </div>
      ))}
    </dl>
  )
}

export function TurnCharts({
  stats: { buckets, failures },
  range,
}: {
  stats: Stats
  range: StatsRange
}): ReactNode {
  const shared = {
    rows: buckets,
    formatTick: (at: string) => (range === '24h' ? HOURS : DAYS).format(new Date(at)),
    formatMoment: formatDateTime,
  }
  const causes = failures.length > 0 && (
    <ul className="flex flex-wrap gap-x-4">
      {failures.map(({ code, count }) => (
        <li key={code}>
          <code>{code}</code> <span className="font-medium text-ink">{formatNumber(count)}</span>
        </li>
      ))}
    </ul>
  )
  return (
    <div className="grid gap-3 md:grid-cols-2 xl:grid-cols-3">
      <Chart {...shared} title={words.turns} series={OUTCOMES} format={formatCompact} empty={words.noTurns} />
      <Chart
        {...shared}
        lines
        title={words.latency}
        series={LATENCIES}
        format={formatDuration}
        empty={words.noTurns}
        footer={words.latencyHint}
      />
      <Chart
        {...shared}
        title={words.failures}
        series={[FAILED]}
        format={formatCompact}
        empty={words.noFailures}
        footer={causes}
      />
    </div>
  )
}
