import { Effect, Fiber, Latch } from 'effect'
import { expect, onTestFinished, test, vi } from 'vitest'
import { createKeyedQueue } from './keyed-queue.ts'

/** A line whose first member keeps its place until the gate opens. */
function blockedLine() {
  const [inOrderByKey, gate, done] = [createKeyedQueue(), Latch.makeUnsafe(), []]
  const note = (name) => Effect.sync(() => done.push(name))
  Effect.runFork(inOrderByKey('busy', Effect.andThen(gate.await, note('first'))))
  return { inOrderByKey, gate, done, note }
}

test('work runs in the order of arrival, past a failure, and waits for no other key', async () => {
  const { inOrderByKey, gate, done, note } = blockedLine()
  Effect.runFork(inOrderByKey('busy', Effect.andThen(note('second'), Effect.fail('no'))))
  const third = Effect.runPromise(inOrderByKey('busy', note('third')))
  await Effect.runPromise(inOrderByKey('other', note('other')))
  gate.openUnsafe()
  await third
  expect(done).toEqual(['other', 'first', 'second', 'third'])
})

test('who gives up lets nobody pass those before', async () => {
  const { inOrderByKey, gate, done, note } = blockedLine()
  const second = Effect.runFork(inOrderByKey('busy', note('second')))
  const third = Effect.runPromise(inOrderByKey('busy', note('third')))
  await Effect.runPromise(Fiber.interrupt(second))
  await new Promise(setImmediate)
  gate.openUnsafe()
  await third
  expect(done).toEqual(['first', 'third'])
})

test('a wait that lasts too long is refused, and its work never runs', async () => {
  vi.useFakeTimers()
  onTestFinished(() => vi.useRealTimers())
  const { inOrderByKey, gate, done, note } = blockedLine()
  const refusal = Effect.runPromise(Effect.flip(inOrderByKey('busy', note('second'))))
  await vi.advanceTimersByTimeAsync(15_000)
  expect(await refusal).toMatchObject({ code: 'unavailable' })
  gate.openUnsafe()
  await vi.runAllTimersAsync()
  expect(done).toEqual(['first'])
})
