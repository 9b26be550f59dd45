import { expect, test } from 'vitest'
import { formatDuration, parseDuration } from './duration.ts'

test.each([
  ['90s', 90_000],
  ['1h30m', 5_400_000],
  [' 2 days ', 172_800_000],
  ['250ms', 250],
  ['1.5', 1500],
  [30, 30_000],
])('%s is a duration, and reads the same once it is worded', (text, ms) => {
  expect(parseDuration(text)).toBe(ms)
  expect(parseDuration(formatDuration(ms))).toBe(ms)
})

test.each(['', 'soon', '-5s', '1h 30x', '1h30', '1constructor', '1e3', Number.NaN])(
  '%j is not one',
  (text) => {
    expect(parseDuration(text)).toBeUndefined()
  },
)
