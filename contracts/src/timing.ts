/** When a schedule is due. The preview and the firing both ask `dueTimes`, so they cannot disagree. */
import { Cron } from 'croner'
import { z } from 'zod'
import { parseDuration } from './duration.ts'
import { type Checked, quote } from './mistakes.ts'
import { describeUnknownZone } from './timezone.ts'

const MIN_INTERVAL_MS = 1000
const MAX_INTERVAL_MS = 366 * 86_400_000
const FULL_NAME =
  /\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|january|february|march|april|june|july|august|september|october|november|december)\b/gi

/** `from` and `to` are `HH:MM`. Hours that pass midnight belong to the day on which they begin. */
export const ActiveHours = z.object({
  from: z.string(),
  to: z.string(),
  days: z.string(),
  timezone: z.string(),
})
export type ActiveHours = z.infer<typeof ActiveHours>

export const Timing = z.union([
  z.object({ cron: z.string(), timezone: z.string() }),
  z.object({ every: z.string(), activeHours: ActiveHours.optional() }),
  z.object({ at: z.iso.datetime() }),
])
export type Timing = z.infer<typeof Timing>

export type TimingFields = Partial<Record<'cron' | 'timezone' | 'every' | 'at', string | undefined>>

function cronOf(expression: string, timezone: string): Cron {
  const pattern = expression.replace(FULL_NAME, (name) => name.slice(0, 3))
  return new Cron(pattern, { timezone, sloppyRanges: true })
}

function daily(time: string, days: string, timezone: string): Cron {
  return cronOf(`${time.split(':').reverse().join(' ')} * * ${days}`, timezone)
}

/** Returns a function that gives the first moment within the active hours at or after a time. */
function firstActive({ from, to, days, timezone }: ActiveHours): (time: Date) => Date | null {
  const [opens, closes] = [daily(from, days, timezone), daily(to, '*', timezone)]
  return (time) => {
    // An active period lasts at most 25 hours: a day on which the clocks go back.
    let start = opens.nextRun(new Date(time.getTime() - 25 * 3_600_000))
    while (start && start <= time) {
      if (time < (closes.nextRun(start) ?? start)) return time
      start = opens.nextRun(start)
    }
    return start
  }
}

function nextTimeFinder(timing: Timing): (after: Date) => Date | null {
  if ('at' in timing) return (after) => (new Date(timing.at) > after ? new Date(timing.at) : null)
  if ('cron' in timing) {
    const cron = cronOf(timing.cron, timing.timezone)
    return (after) => cron.nextRun(after)
  }
  const ms = parseDuration(timing.every) ?? MAX_INTERVAL_MS
  const active = timing.activeHours ? firstActive(timing.activeHours) : (time: Date) => time
  return (after) => active(new Date(after.getTime() + ms))
}

/** The due times after `after`, in order. An `every` interval is counted from `after`. */
export function* dueTimes(timing: Timing, after: Date): Generator<Date, undefined> {
  const nextAfter = nextTimeFinder(timing)
  for (let time = nextAfter(after); time; time = nextAfter(time)) yield time
}

export function nextTimes(timing: Timing, after: Date, count: number): Date[] {
  const times: Date[] = []
  for (const time of dueTimes(timing, after)) if (times.push(time) >= count) break
  return times
}

/** Unlike a person's zone, a schedule's may be whatever `Intl` takes, which can include a bare offset. */
export function whyNotZone(zone: string): string | undefined {
  try {
    new Intl.DateTimeFormat('en', { timeZone: zone }).format()
    return undefined
  } catch {
    return describeUnknownZone(zone)
  }
}

export function whyNotCron(expression: string): string | undefined {
  const refusal = (reason: string): string =>
    `${quote(expression)} is no cron expression: ${reason}. Write minute, hour, day, month and weekday, like "30 9 * * MON-FRI".`
  const fields = expression.trim().split(/\s+/).length
  // Croner would take text with a colon for a date.
  if (expression.includes(':')) return refusal('it holds a colon')
  if (!expression.trim().startsWith('@') && (fields < 5 || fields > 6))
    return refusal(`it has ${fields} ${fields === 1 ? 'field' : 'fields'}`)
  try {
    const isEverDue = cronOf(expression, 'UTC').nextRun(new Date(0)) !== null
    return isEverDue ? undefined : `${quote(expression)} names a day that never comes.`
  } catch (error) {
    return refusal(String(error).replace(/^.*?CronPattern: |\.$/g, ''))
  }
}

export function whyNotInterval(every: string): string | undefined {
  const ms = parseDuration(every) ?? 0
  if (ms >= MIN_INTERVAL_MS && ms <= MAX_INTERVAL_MS) return undefined
  return `${quote(every)} is not a duration from a second to a year. Write one like 90s, 30m or 1h30m.`
}

/** An ISO time with its offset, or a local one with a zone. The seconds may be left out. */
export function instantOf(text: string, timezone: string | undefined): Date | null {
  const iso = text.replace(
    /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d)?/,
    (_, day, time, seconds = ':00') => `${day}T${time}${seconds}`,
  )
  if (z.iso.datetime({ offset: true }).safeParse(iso).success) return new Date(iso)
  const isLocal = timezone !== undefined && z.iso.datetime({ local: true }).safeParse(iso).success
  return isLocal ? new Cron(iso, { timezone }).getOnce() : null
}

/** Parses the timing fields, which are the same in the config, the API and the scheduling tool. */
export function readTiming({ cron, timezone, every, at }: TimingFields): Checked<Timing> {
  const mistake = (message: string, ...path: string[]): Checked<Timing> => ({
    ok: false,
    mistakes: [{ path, message }],
  })
  const okUnless = (message: string | undefined, key: string, value: Timing): Checked<Timing> =>
    message === undefined ? { ok: true, value } : mistake(message, key)

  if ([cron, every, at].filter((given) => given !== undefined).length !== 1)
    return mistake('Give exactly one of "cron", "every" and "at".')
  const badZone = timezone === undefined ? undefined : whyNotZone(timezone)
  if (badZone) return mistake(badZone, 'timezone')
  if (cron !== undefined)
    return okUnless(whyNotCron(cron), 'cron', { cron: cron.trim(), timezone: timezone ?? 'UTC' })
  if (every !== undefined) return okUnless(whyNotInterval(every), 'every', { every })
  const instant = instantOf(at ?? '', timezone)
  if (instant) return { ok: true, value: { at: instant.toISOString() } }
  return mistake(
    `${quote(at ?? '')} is no time. Write one like 2030-01-31T09:00Z, or leave the Z out and give a timezone.`,
    'at',
  )
}

export function describeTiming(timing: Timing): string {
  if ('cron' in timing) return `${timing.cron} (${timing.timezone})`
  if ('at' in timing) return `at ${timing.at}`
  const hours = timing.activeHours
  return `every ${timing.every}${hours ? `, ${hours.from} to ${hours.to} (${hours.timezone})` : ''}`
}
