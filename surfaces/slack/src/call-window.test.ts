import { expect, test } from 'vitest'
import { CallWindow } from './call-window.ts'

test('no minute has more calls than allowed, and after the wait half of them are free', () => {
  const window = new CallWindow(50)
  for (let second = 0; second < 50; second++) expect(window.take(second * 1000)).toBe(0)
  const resumeAt = 50_000 + window.take(50_000)
  expect(resumeAt).toBe(85_000)
  const waits = Array.from({ length: 30 }, () => window.take(resumeAt))
  expect(waits.filter((wait) => wait === 0)).toHaveLength(26)
})
