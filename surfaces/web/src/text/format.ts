/** Numbers and times as the reader writes them, in the reader's zone. */
import { locale } from './language.ts'
import { ui } from './ui.ts'

const relative = new Intl.RelativeTimeFormat(locale, { style: 'narrow' })
const short = new Intl.DateTimeFormat(locale, { dateStyle: 'medium', timeStyle: 'short' })
const full = new Intl.DateTimeFormat(locale, { dateStyle: 'medium', timeStyle: 'long' })
const clock = new Intl.DateTimeFormat(locale, { timeStyle: 'short' })

const SPANS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
  ['second', 1000],
] as const

const inUnit = (value: number, unit: string): string =>
  value.toLocaleString(locale, {
    style: 'unit',
    unit,
    unitDisplay: unit.endsWith('byte') ? 'short' : 'narrow',
    maximumFractionDigits: value < 10 ? 1 : 0,
  })

export const formatDateTime = (at: string): string => short.format(new Date(at))

/** With seconds and the zone. */
export const formatExactTime = (at: string): string => full.format(new Date(at))

/** The time alone for today, and the date too for other days. */
export function formatClock(at: string): string {
  const date = new Date(at)
  return (date.toDateString() === new Date().toDateString() ? clock : short).format(date)
}

export function formatRelative(at: string, now: number): string {
  const ms = Date.parse(at) - now
  if (ms > -60_000 && ms < 2000) return ui.now
  const [unit, size] = SPANS.find(([, size]) => Math.abs(ms) >= size) ?? SPANS[3]
  return relative.format(Math.trunc(ms / size), unit)
}

export function formatDuration(ms: number): string {
  const [unit, size] = SPANS.find(([, size]) => ms >= size) ?? ['millisecond', 1]
  return inUnit(ms / size, unit)
}

export const formatNumber = (value: number): string => value.toLocaleString(locale)

export const formatCompact = (value: number): string => value.toLocaleString(locale, { notation: 'compact' })

export const markEstimate = (figure: string, isEstimate: boolean): string =>
  isEstimate ? `≈${figure}` : figure

export function formatDollars(value: number): string {
  const maximumFractionDigits = value < 1 ? 4 : 2
  return value.toLocaleString(locale, { style: 'currency', currency: 'USD', maximumFractionDigits })
}

export function formatBytes(bytes: number): string {
  return bytes < 1e6 ? inUnit(Math.max(bytes / 1e3, 0.1), 'kilobyte') : inUnit(bytes / 1e6, 'megabyte')
}
