import { expect, test } from 'vitest'
import { pauseAfter } from './session-limit.ts'

const DAY_MS = 86_400_000

test('a process that crashes at every start stays far below 1,000 sessions in any day', () => {
  const starts: number[] = []
  for (let now = DAY_MS; now < 4 * DAY_MS; starts.push(now)) now += pauseAfter(starts, now)
  const busiest = Math.max(
    ...starts.map((from) => starts.filter((start) => start >= from && start < from + DAY_MS).length),
  )
  expect(busiest).toBeLessThan(700)
})

test('a first start does not wait, and a few restarts wait only for Discord’s five seconds', () => {
  expect(pauseAfter([], DAY_MS)).toBe(0)
  const starts = Array.from({ length: 10 }, (_, index) => DAY_MS + index * 30_000)
  expect(pauseAfter(starts, DAY_MS + 271_000)).toBe(4000)
})

test('a start that another gateway dated in the future costs one pause', () => {
  expect(pauseAfter([2 * DAY_MS], DAY_MS)).toBe(5000)
})
