import { type Comparison, fitsWildcard, type ToolInput } from '@turnkeep/contracts'
import { Predicate } from 'effect'

/** `unclear` when the argument is not of the kind that the comparison is about. */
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

/** The model can add an argument that is named like the path, and only the tool knows which of the two it reads. */
export function compareAt(input: ToolInput, path: string, comparison: Comparison): Match {
  const match = compare(valueAt(input, path), comparison)
  return Object.hasOwn(input, path) && compare(input[path], comparison) !== match ? 'unclear' : match
}

/** A tool may well read "100" as 100, or `[true]` as true, so a value of another type is not simply different. */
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
  const ordered = (holds: (number: number) => boolean): Match =>
    typeof value === 'number' ? holds(value) : 'unclear'
  const noneOf = (choices: readonly unknown[]): Match => {
    const match = isAbsent && !choices.includes(value) ? 'unclear' : isOneOf(value, choices)
    return match === 'unclear' ? match : !match
  }
  const fits = (pattern: string): Match =>
    typeof value === 'string' ? fitsWildcard(pattern, value) : !isAbsent && 'unclear'
  return allOf([
    eq === undefined || isOneOf(value, [eq]),
    among === undefined || isOneOf(value, among),
    ne === undefined || noneOf([ne]),
    notIn === undefined || noneOf(notIn),
    gt === undefined || ordered((number) => number > gt),
    gte === undefined || ordered((number) => number >= gte),
    lt === undefined || ordered((number) => number < lt),
    lte === undefined || ordered((number) => number <= lte),
    glob === undefined || fits(glob),
    exists === undefined || exists === !isAbsent,
  ])
}
