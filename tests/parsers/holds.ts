import fc from 'fast-check'

/** Checks a property on the same cases in every run. */
export const holds = (property, numRuns = 200) => fc.assert(property, { seed: 9, numRuns })

/** Any characters, with a format's own marks as likely as all the rest. */
export const textWith = (...marks: string[]) =>
  fc.string({
    unit: fc.oneof(fc.constantFrom(...marks), fc.string({ unit: 'binary', minLength: 1, maxLength: 1 })),
  })

export const cuts = fc.array(fc.nat(), { maxLength: 6 })

/** The pieces in which a stream might deliver it. */
export function cutAt<T extends string | Buffer>(whole: T, places: number[]): T[] {
  const ends = [...places.map((place) => place % (whole.length + 1)), whole.length].sort((a, b) => a - b)
  return ends.map((end, index) => whole.slice(ends[index - 1] ?? 0, end) as T)
}
