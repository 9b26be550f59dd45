import { Readable } from 'node:stream'
import { expect, test } from 'vitest'
import { readLines } from './stdio.ts'

test('other work runs between the lines of one chunk, and no line is lost', async () => {
  let lines = 0
  const reading = readLines(Readable.from(['x\n'.repeat(100)], { objectMode: false }), 10, () => {
    lines++
    // Each line takes at least a millisecond.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1)
  })
  const seen = new Set<number>()
  const timer = setInterval(() => seen.add(lines), 1)
  await reading.finally(() => clearInterval(timer))
  expect(lines).toBe(100)
  expect(seen.size).toBeGreaterThan(5)
})
