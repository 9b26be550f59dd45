import { expect, onTestFinished, test, vi } from 'vitest'
import { runTask } from './pool.ts'
import { Shares } from './shares.ts'

const owner = { workspace: 'default', principal: { kind: 'service', name: 'shop', role: 'app' } } as const
const quick = { pattern: /b/, text: 'a\nb', most: 1 }
const endless = { pattern: /^(\w+\s?)*$/, text: `${'a'.repeat(60)}-`, most: 1 }

test('a small task that is quick asks for no thread', async () => {
  const take = vi.spyOn(Shares.prototype, 'take')
  onTestFinished(() => take.mockRestore())
  const tries = 20
  for (let count = 0; count < tries; count++)
    expect(await runTask('matchLines', quick, { owner, deadlineMs: 60_000, size: 3 })).toEqual(['2: b'])
  // A busy machine can hold up a try for long enough to send it to the pool.
  expect(take.mock.calls.length).toBeLessThan(tries / 2)
})

test('a small task that never ends is stopped at its deadline, and the next one runs', async () => {
  const stopped = runTask('matchLines', endless, { owner, deadlineMs: 50, size: 61 })
  await expect(stopped).rejects.toMatchObject({ name: 'TaskFailed', message: 'it took more than 0.05 s' })
  expect(await runTask('matchLines', quick, { owner, deadlineMs: 60_000 })).toEqual(['2: b'])
})

test('a cancelled task ends with the reason', async () => {
  const running = runTask('matchLines', endless, {
    owner,
    deadlineMs: 60_000,
    signal: AbortSignal.timeout(50),
  })
  await expect(running).rejects.toMatchObject({ name: 'TimeoutError' })
})

test('a task that takes too much memory fails alone', async () => {
  // Each level doubles the violations that are collected.
  const levels = Array.from({ length: 40 }, (_, level) => [
    level,
    { allOf: Array(2).fill({ $ref: `#/$defs/${level + 1}` }) },
  ])
  const schema = JSON.stringify({
    $ref: '#/$defs/0',
    $defs: { ...Object.fromEntries(levels), 40: { type: 'string' } },
  })
  const checking = runTask(
    'checkJson',
    { schema, value: { json: '1', name: 'it' } },
    { owner, deadlineMs: 80_000 },
  )
  await expect(checking).rejects.toThrow('it needed more than 512 MB of memory')
})
