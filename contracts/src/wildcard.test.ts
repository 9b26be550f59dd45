import fc from 'fast-check'
import { expect, test } from 'vitest'
import { fitsWildcard } from './wildcard.ts'

test('a wildcard agrees with the regular expression that it stands for', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'b', '*', '?', '\n', '😀'), maxLength: 6 })
  const agrees = (pattern: string, value: string) =>
    fitsWildcard(pattern, value) ===
    new RegExp(`^${pattern.replaceAll('?', '.').replaceAll('*', '.*')}$`, 'su').test(value)
  fc.assert(fc.property(text, text, agrees), { seed: 3, numRuns: 3000 })
})

test('a wildcard ends on text that would keep a regular expression busy for years', () => {
  expect(fitsWildcard(`${'*a'.repeat(20)}b`, 'a'.repeat(10_000))).toBe(false)
})
