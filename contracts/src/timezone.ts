/** Time zones, by their IANA names. */
import { z } from 'zod'
import { nearest, quote } from './mistakes.ts'

/** By the zone's name in lower case. Making a format takes far longer than using one, and there are some 600 names. */
const offsetFormats = new Map<string, Intl.DateTimeFormat>()

/** Undefined for a zone that this process does not know. A bare offset is no zone, and only some versions of Node take one. */
function offsetFormatOf(timeZone: string): Intl.DateTimeFormat | undefined {
  if (!/^[a-z]/i.test(timeZone)) return undefined
  const key = timeZone.toLowerCase()
  try {
    const format =
      offsetFormats.get(key) ?? new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' })
    offsetFormats.set(key, format)
    return format
  } catch {
    return undefined
  }
}

export const isTimezone = (zone: string): boolean => zone === 'UTC' || offsetFormatOf(zone) !== undefined

/** What to say of a name that is no time zone. */
export function describeUnknownZone(zone: string): string {
  const zones = Intl.supportedValuesOf('timeZone')
  const city = `/${zone.toLowerCase().replaceAll(' ', '_')}`
  const match = zones.find((each) => each.toLowerCase().endsWith(city)) ?? nearest(zone, zones)
  return `${quote(zone)} is no time zone. ${match ? `Did you mean "${match}"?` : 'Write one like Europe/Paris.'}`
}

export const Timezone = z
  .string()
  .max(100, { abort: true })
  .refine(isTimezone, { error: ({ input }) => describeUnknownZone(String(input)) })

const WEEKDAYS = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday']

const clockOf = (time: Date): string =>
  `${WEEKDAYS[time.getUTCDay()]} ${time.toISOString().slice(0, 16).replace('T', ' ')}`

/**
 * A time for a model to read, such as `Monday 2027-01-04 17:30 America/Denver (UTC-07:00)`. Without a zone that this
 * process knows it is in UTC, which needs none of the tables that `Intl` loads on first use.
 */
export function describeTime(time: Date, zone = 'UTC'): string {
  const formatted = zone === 'UTC' ? undefined : offsetFormatOf(zone)?.format(time)
  if (formatted === undefined) return `${clockOf(time)} UTC`
  const [, sign = '+', hours = '00', minutes = '00'] = /GMT([+-])(\d\d):(\d\d)/.exec(formatted) ?? []
  const offsetMs = (sign === '-' ? -60_000 : 60_000) * (Number(hours) * 60 + Number(minutes))
  return `${clockOf(new Date(time.getTime() + offsetMs))} ${zone} (UTC${sign}${hours}:${minutes})`
}

/**
 * Calls `send` with this machine's zone. Nobody typed that zone, so it must not cost them their message: if the server
 * refuses it, as one with older tables may, `send` is called again with none.
 */
export function withLocalTimezone<T>(send: (timezone: string | undefined) => Promise<T>): Promise<T> {
  return send(new Intl.DateTimeFormat().resolvedOptions().timeZone).catch((error: unknown) => {
    if (error instanceof Error && error.message.startsWith('timezone: ')) return send(undefined)
    throw error
  })
}
