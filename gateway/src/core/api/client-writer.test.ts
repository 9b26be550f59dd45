import { Effect } from 'effect'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { createClientWriter } from './client-writer.ts'

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] }))
afterEach(() => void vi.useRealTimers())

/** A client that reads nothing until it is told to. */
function stalledClient() {
  const waiting: (() => void)[] = []
  const client = {
    unsent: 0,
    write: createClientWriter({
      write(text, flushed) {
        client.unsent += text.length
        waiting.push(flushed)
      },
      unsentBytes: () => client.unsent,
    }),
    read() {
      client.unsent = 0
      for (const flushed of waiting.splice(0)) flushed()
    },
  }
  return client
}

test('a writer waits once 64 KB lie unsent, goes on when they are read, and gives up when they are not', async () => {
  const client = stalledClient()
  let written = 0
  const write = Effect.map(client.write('x'.repeat(10_000)), () => written++)
  const hangup = Effect.runPromise(Effect.flip(Effect.forever(write, { disableYield: true })))
  expect([written, client.unsent]).toEqual([6, 70_000])
  await vi.advanceTimersByTimeAsync(4000)
  client.read()
  await vi.advanceTimersByTimeAsync(4000)
  expect([written, client.unsent]).toEqual([13, 70_000])
  await vi.advanceTimersByTimeAsync(2000)
  expect(await hangup).toMatchObject({ tooSlow: true })
})

test('many writers together leave no more than 64 MB and a message unsent', async () => {
  const client = stalledClient()
  const writes = Array.from({ length: 1000 }, () => client.write('x'.repeat(2_000_000)))
  const hangup = await Effect.runPromise(Effect.flip(Effect.all(writes, { concurrency: 'unbounded' })))
  expect([hangup.tooSlow, client.unsent]).toEqual([true, 66_000_000])
})
