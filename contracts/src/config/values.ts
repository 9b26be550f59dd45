/** Scalars as people write them in YAML, where `${NAME}` always gives text and numbers may be quoted. */
import { z } from 'zod'
import { parseDuration } from '../duration.ts'
import { quote } from '../mistakes.ts'

/** The longest delay that a Node timer holds. */
const LONGEST_DURATION_MS = 24 * 86_400_000

export const Name = z
  .string()
  .regex(
    /^[A-Za-z][\w-]{0,63}$/,
    'A name starts with a letter and holds up to 64 letters, digits, "-" and "_"',
  )

export const Text = z.preprocess((value) => (typeof value === 'number' ? String(value) : value), z.string())

export function numeric<T extends z.ZodNumber>(schema: T): z.ZodPreprocess<T> {
  const isNumeral = (value: unknown): value is string =>
    typeof value === 'string' && /^\s*-?\d[\d_]*(\.\d+)?\s*$/.test(value)
  return z.preprocess((value) => (isNumeral(value) ? Number(value.replaceAll('_', '')) : value), schema)
}

export const Count = numeric(z.int().min(1))

/** Parses to milliseconds. */
export const Duration = z.union([z.string(), z.number()]).transform((value, context) => {
  const ms = parseDuration(value)
  if (ms !== undefined && ms > 0 && ms <= LONGEST_DURATION_MS) return ms
  context.addIssue(
    `${quote(String(value))} is not a duration of up to 24 days. Write one like 90s, 10m or 1h30m.`,
  )
  return z.NEVER
})

export const HttpUrl = z.url({
  protocol: /^https?$/,
  error: (issue) =>
    issue.input === undefined ? undefined : 'This must be a URL that starts with http:// or https://',
})
