import { expect, test } from 'vitest'
import { catchUp } from './catch-up.ts'

const hour = (count: number) => new Date(count * 3_600_000)
const hourly = { every: '1h' }

test('a due time that is a moment old runs under any policy, and keeps the interval’s pace', () => {
  expect(catchUp(hourly, 'skip', hour(1), hour(1.01))).toEqual({ missed: [], run: [hour(1)], next: hour(2) })
})

test('nothing runs early', () => {
  expect(catchUp(hourly, 'all', hour(1), hour(0.99))).toEqual({ missed: [], run: [], next: hour(1) })
})

test('a long outage is worked off in pieces that count each due time once', () => {
  const [missed, run]: Date[][] = [[], []]
  let pieces = 0
  for (let next: Date | null = hour(1); next && next < hour(985.5); pieces++) {
    const piece = catchUp(hourly, 'all', next, hour(985.5))
    missed?.push(...piece.missed)
    run?.push(...piece.run)
    next = piece.next
  }
  const all = Array.from({ length: 985 }, (_, index) => hour(index + 1))
  expect([pieces, missed, run]).toEqual([2, all.slice(0, -10), all.slice(-10)])
})
