import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { createPacer } from './limits.ts'

test('a loop that never waits lets a timer run', async () => {
  const pace = createPacer()
  let hasRun = false
  setTimeout(() => {
    hasRun = true
  })
  for (const giveUpAt = performance.now() + 5000; !hasRun && performance.now() < giveUpAt; ) await pace()
  expect(hasRun).toBe(true)
})

test('a loop that waits for each event is not paused as well', async () => {
  const pace = createPacer()
  for (let event = 0; event < 3; event++) {
    await sleep(20)
    expect(pace()).toBeUndefined()
  }
})
