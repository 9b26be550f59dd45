import parse from 'parse-duration'

const SECONDS = /^\d+(\.\d+)?$/
const AMOUNTS_WITH_UNITS = /^(\d+(\.\d+)? ?[a-z]+ ?)+$/i

/** Milliseconds in `90s`, `1h30m`, `2 days` or a bare number of seconds; undefined for anything else. */
export function parseDuration(value: string | number): number | undefined {
  const text = String(value).trim().replace(/\s+/g, ' ')
  if (SECONDS.test(text)) return Math.round(Number(text) * 1000)
  if (text.length > 40 || !AMOUNTS_WITH_UNITS.test(text)) return undefined
  // The library skips a unit that it does not know, which would turn "1h 30x" into an hour.
  const units = text.match(/[a-z]+/gi) ?? []
  if (units.some((unit) => parse(`1${unit}`) === null)) return undefined
  return Math.round(parse(text) ?? 0)
}

/** Formats milliseconds for a message: `90 s`, `10 min`. */
export function formatDuration(ms: number): string {
  if (ms % 3_600_000 === 0) return `${ms / 3_600_000} h`
  if (ms % 60_000 === 0) return `${ms / 60_000} min`
  return `${ms / 1000} s`
}
