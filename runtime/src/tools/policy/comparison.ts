/** Compares a tool's argument with a condition of a policy rule, such as `{ gt: 100 }`. */
import { posix } from 'node:path'
import { type Comparison, fitsWildcard, isLongInteger, type ToolInput } from '@turnkeep/contracts'
import { Predicate } from 'effect'

/** `unclear` means that the argument is missing or has the wrong type, such as the text `"lots"` for `{ gt: 100 }`. */
export type Match = boolean | 'unclear'

export function allOf(matches: readonly Match[]): Match {
  if (matches.includes(false)) return false
  return matches.includes('unclear') ? 'unclear' : true
}

export function valueAt(input: object, path: string): unknown {
  const step = (value: unknown, key: string): unknown =>
    Predicate.isObjectOrArray(value) && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined
  return path.split('.').reduce<unknown>(step, input)
}

/** Every value that a service would find at `path` if it ignored the case of names, as Go's and .NET's parsers do. */
function valuesInAnyCase(input: object, path: string): unknown[] {
  // Lowercasing alone would miss letters such as `ſ`, which those parsers read as `s`.
  const fold = (name: string): string => name.toUpperCase().toLowerCase()
  const step = (values: unknown[], key: string): unknown[] =>
    values.flatMap((value) =>
      Predicate.isObjectOrArray(value)
        ? Object.entries(value).flatMap(([name, field]) => (fold(name) === key ? [field] : []))
        : [],
    )
  return fold(path).split('.').reduce<unknown[]>(step, [input])
}

/**
 * Only the tool knows which argument it reads. `a.b` could mean the argument `"a.b"` or the field `b` of `a`, and
 * `region` could mean `Region`. If a call has several readings that compare differently, the match is unclear.
 */
export function compareAt(input: ToolInput, path: string, comparison: Comparison): Match {
  const match = compare(valueAt(input, path), comparison)
  const readings = [...valuesInAnyCase(input, path), ...(Object.hasOwn(input, path) ? [input[path]] : [])]
  return readings.some((value) => compare(value, comparison) !== match) ? 'unclear' : match
}

/** A pattern with a slash is about a path. If resolving `..`, `.` and `//` changes the answer, the match is unclear. */
function fitsGlob(pattern: string, text: string): Match {
  const match = fitsWildcard(pattern, text)
  if (!pattern.includes('/')) return match
  return fitsWildcard(posix.normalize(pattern), posix.normalize(text)) === match ? match : 'unclear'
}

/** A value of another type is unclear rather than different: a tool may read `"100"` as 100, or `[true]` as true. */
function isOneOf(value: unknown, choices: readonly unknown[]): Match {
  if (choices.includes(value)) return true
  const types = choices.filter((choice) => choice !== null).map((choice) => typeof choice)
  const isComparable =
    value === undefined || value === null || types.length === 0 || types.includes(typeof value)
  return isComparable ? false : 'unclear'
}

export function compare(
  value: unknown,
  { eq, ne, gt, gte, lt, lte, in: among, notIn, glob, exists }: Comparison,
): Match {
  const isAbsent = value === undefined || value === null
  const compareNumber = (test: (number: number) => boolean): Match =>
    typeof value === 'number' || (typeof value === 'string' && isLongInteger(value))
      ? test(Number(value))
      : 'unclear'
  const noneOf = (choices: readonly unknown[]): Match => {
    const match = isAbsent && !choices.includes(value) ? 'unclear' : isOneOf(value, choices)
    return match === 'unclear' ? match : !match
  }
  const matchGlob = (pattern: string): Match =>
    typeof value === 'string' ? fitsGlob(pattern, value) : !isAbsent && 'unclear'
  return allOf([
    eq === undefined || isOneOf(value, [eq]),
    among === undefined || isOneOf(value, among),
    ne === undefined || noneOf([ne]),
    notIn === undefined || noneOf(notIn),
    gt === undefined || compareNumber((number) => number > gt),
    gte === undefined || compareNumber((number) => number >= gte),
    lt === undefined || compareNumber((number) => number < lt),
    lte === undefined || compareNumber((number) => number <= lte),
    glob === undefined || matchGlob(glob),
    exists === undefined || exists === !isAbsent,
  ])
}
