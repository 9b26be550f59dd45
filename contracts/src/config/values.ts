/** Scalars as people write them in YAML, where `${NAME}` always gives text and numbers may be quoted. */
import { z } from 'zod'
import { parseDuration } from '../duration.ts'
import { quote, suggest } from '../mistakes.ts'

/** About the longest delay that a Node timer supports. */
const MAX_DURATION_MS = 24 * 86_400_000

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
  return z.preprocess((value, context) => {
    if (isNumeral(value)) return Number(value.replaceAll('_', ''))
    if (typeof value === 'string') context.addIssue('Write a number in digits alone, such as 2000000 or 0.5.')
    return value
  }, schema)
}

export const Count = numeric(z.int().min(1))

/** Parses to milliseconds. */
export const Duration = z.union([z.string(), z.number()]).transform((value, context) => {
  const ms = parseDuration(value)
  if (ms !== undefined && ms > 0 && ms <= MAX_DURATION_MS) return ms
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

export const Flag = z.preprocess(
  (value) =>
    typeof value === 'string' && /^(true|false)$/i.test(value) ? value.toLowerCase() === 'true' : value,
  z.boolean(),
)

export const HeaderValue = Text.pipe(
  z
    .string()
    .trim()
    .regex(/^[\x20-\x7e]*$/, 'This goes into an HTTP header, so it must be one line of ASCII'),
)

export const Headers = z
  .record(z.string().regex(/^[\w-]+$/, 'This is no header’s name'), HeaderValue)
  .default({})

/** A list, or its only item without the brackets. */
export function listed<T extends z.ZodType>(item: T): z.ZodPreprocess<z.ZodArray<T>> {
  return z.preprocess((value) => (Array.isArray(value) ? value : [value]), z.array(item))
}

/** A mapping, or something shorter that `expand` turns into one. */
export function shorthand<T extends z.ZodType>(
  expand: (value: unknown) => object,
  mapping: T,
): z.ZodPreprocess<T> {
  const isMapping = (value: unknown): boolean =>
    typeof value === 'object' && value !== null && !Array.isArray(value)
  return z.preprocess((value) => (isMapping(value) ? value : expand(value)), mapping)
}

type Typed = z.ZodObject<{ type: z.ZodLiteral<string> }, z.core.$strict>

/** One of several mappings, told apart by `type`. */
export function byType<const T extends readonly [Typed, ...Typed[]]>(
  what: string,
  types: T,
): z.ZodDiscriminatedUnion<T, 'type'> {
  return z.discriminatedUnion('type', types, {
    error: (issue) => {
      if (issue.code !== 'invalid_union') return undefined
      const given = z.object({ type: z.string() }).safeParse(issue.input).data?.type
      const choices = types.map((type) => type.shape.type.value)
      return `${given ? `Unknown ${what} type.` : 'This is required.'} ${suggest(given ?? '', choices)}`
    },
  })
}
