import { distance } from 'fastest-levenshtein'
import type { z } from 'zod'

/** One thing wrong with a config or a request. `path` leads to the key at fault. */
export interface Mistake {
  path: (string | number)[]
  message: string
}

const MAX_QUOTE_CHARS = 80
/** The limit for one object. Each unknown key costs a search for a similar known key. */
const MAX_UNKNOWN_KEYS = 20

/** Quotes someone's text in a message, cut short and with control characters escaped. */
export function quote(text: string): string {
  return JSON.stringify(text.length > MAX_QUOTE_CHARS ? `${text.slice(0, MAX_QUOTE_CHARS)}…` : text)
}

export function nearest(word: string, candidates: readonly string[]): string | undefined {
  const plain = (text: string): string => text.slice(0, MAX_QUOTE_CHARS).toLowerCase().replace(/[-_ ]/g, '')
  const [best] = candidates
    .map((candidate) => ({ candidate, edits: distance(plain(word), plain(candidate)) }))
    .sort((a, b) => a.edits - b.edits)
  return best && best.edits <= Math.max(2, best.candidate.length / 3) ? best.candidate : undefined
}

/** A sentence that offers the near match, or else all the choices. */
export function suggest(word: string, candidates: readonly string[]): string {
  const match = nearest(word, candidates)
  if (match !== undefined) return `Did you mean "${match}"?`
  return candidates.length > 0
    ? `The choices are: ${candidates.join(', ')}.`
    : 'There are none to choose from.'
}

function describeIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'unrecognized_keys') {
    const def = issue.inst?._zod.def
    const known = def && 'shape' in def && typeof def.shape === 'object' ? Object.keys(def.shape ?? {}) : []
    return issue.keys
      .slice(0, MAX_UNKNOWN_KEYS)
      .map((key) => `Unknown key. ${suggest(key, known)}`)
      .join('\n')
  }
  if (issue.input === undefined) return 'This is required.'
  if (issue.code === 'invalid_value' && typeof issue.input === 'string') {
    return `${quote(issue.input)} is not allowed. ${suggest(issue.input, issue.values.map(String))}`
  }
  return undefined
}

function toMistakes(issue: z.core.$ZodIssue): Mistake[] {
  const path = issue.path.map((part) => (typeof part === 'number' ? part : String(part)))
  if (issue.code === 'unrecognized_keys') {
    const messages = issue.message.split('\n')
    return issue.keys
      .slice(0, MAX_UNKNOWN_KEYS)
      .map((key, index) => ({ path: [...path, key], message: messages[index] ?? '' }))
  }
  const message = issue.code === 'invalid_key' ? (issue.issues[0]?.message ?? issue.message) : issue.message
  return [{ path, message: /[.?]$/.test(message) ? message : `${message}.` }]
}

export type Checked<T> = { ok: true; value: T } | { ok: false; mistakes: Mistake[] }

/** Parses `input`, and describes each mistake for the person who made it. `stopEarly` may leave out all but the first. */
export function check<T>(schema: z.ZodType<T>, input: unknown, { stopEarly = false } = {}): Checked<T> {
  const options = { error: describeIssue, abortEarly: stopEarly }
  const result = schema.safeParse(input, options)
  if (result.success) return { ok: true, value: result.data }
  // A misspelt key also makes its real key missing, and the misspelling is the one to read first.
  const isUnknownKey = (issue: z.core.$ZodIssue): number => Number(issue.code === 'unrecognized_keys')
  const issues = result.error.issues.toSorted((a, b) => isUnknownKey(b) - isUnknownKey(a))
  return { ok: false, mistakes: issues.flatMap(toMistakes) }
}
