import type { ReactNode } from 'react'
import { Bar, CartesianGrid, ComposedChart, Line, ReferenceLine, Tooltip, XAxis, YAxis } from 'recharts'
import { Card } from '../ui/page.tsx'

export interface Series<Row> {
  label: string
  colour: 'accent' | 'bad' | 'edge' | 'info'
  value: (row: Row) => number | null
}

export interface ChartProps<Row> {
  title: string
  rows: readonly Row[]
  series: Series<Row>[]
  /** In place of stacked bars. */
  lines?: boolean
  /** Of a row's `at`: short for the axis, and in full. */
  formatTick: (at: string) => string
  formatMoment: (at: string) => string
  format: (value: number) => string
  /** Its values may be fractions. */
  fractions?: boolean
  limit?: { value: number; label: string } | undefined
  /** Shown when it has nothing to draw. */
  empty: string
  footer?: ReactNode
}

const paint = (colour: string): string => `var(--color-${colour})`

const AXIS = { axisLine: false, tickLine: false, tick: { fill: paint('soft'), fontSize: 11 } }
const TOOLTIP = {
  isAnimationActive: false,
  cursor: { stroke: paint('edge') },
  itemStyle: { color: paint('ink'), padding: 0 },
  labelStyle: { color: paint('soft') },
  contentStyle: {
    background: paint('raised'),
    borderColor: paint('line'),
    borderRadius: 8,
    padding: '6px 10px',
  },
}

function Plot<Row extends { at: string }>(props: ChartProps<Row>): ReactNode {
  const { title, rows, series, lines, formatTick, formatMoment, format, fractions = false, limit } = props
  return (
    <ComposedChart
      responsive
      aria-label={title}
      data={rows}
      className="h-44 w-full"
      margin={{ top: 8, right: 4 }}
    >
      <CartesianGrid vertical={false} stroke={paint('line')} />
      <XAxis {...AXIS} dataKey="at" tickFormatter={formatTick} minTickGap={36} height={22} />
      <YAxis {...AXIS} tickFormatter={format} allowDecimals={fractions} width="auto" />
      <Tooltip
        {...TOOLTIP}
        labelFormatter={(at) => formatMoment(String(at))}
        formatter={(value) => format(Number(value))}
      />
      {series.map(({ label, colour, value }) => {
        const shared = { name: label, dataKey: value, isAnimationActive: false, fill: paint(colour) }
        return lines ? (
          <Line key={label} {...shared} stroke={paint(colour)} strokeWidth={1.5} dot={{ r: 1.5 }} />
        ) : (
          <Bar key={label} {...shared} stackId="all" maxBarSize={28} />
        )
      })}
      {limit && (
        <ReferenceLine
          y={limit.value}
          ifOverflow="extendDomain"
          stroke={paint('warn')}
          strokeDasharray="4 4"
        />
      )}
    </ComposedChart>
  )
}

export function Chart<Row extends { at: string }>(props: ChartProps<Row>): ReactNode {
  const { title, rows, series, limit, empty, footer } = props
  const hasValues = rows.some((row) => series.some(({ value }) => value(row)))
  return (
    <Card role="figure" aria-label={title} className="flex flex-col gap-2">
      <div className="flex flex-wrap items-center gap-x-3 text-soft text-xs">
        <h3 className="mr-auto font-medium text-ink text-sm">{title}</h3>
        {series.length > 1 &&
          series.map(({ label, colour }) => (
            <span key={label} className="flex items-center gap-1.5">
              <span className="size-2 rounded-xs" style={{ background: paint(colour) }} />
              {label}
            </span>
          ))}
        {limit && (
          <span className="flex items-center gap-1.5">
            <span className="w-4 border-warn border-t border-dashed" />
            {limit.label}
          </span>
        )}
      </div>
      {hasValues ? (
        <Plot {...props} />
      ) : (
        <p className="grid h-44 place-items-center px-6 text-center text-soft">{empty}</p>
      )}
      {footer && <div className="text-soft text-xs">{footer}</div>}
    </Card>
  )
}
