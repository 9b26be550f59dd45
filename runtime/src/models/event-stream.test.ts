import { expect, onTestFinished, test, vi } from 'vitest'
import { eventsOf } from './event-stream.ts'

async function readToLastEvent() {
  vi.useFakeTimers()
  onTestFinished(() => void vi.useRealTimers())
  const cancel = vi.fn()
  const start = vi.fn()
  const response = new Response(new ReadableStream({ start, cancel }))
  const [body] = start.mock.lastCall
  body.enqueue(Buffer.from('data: {"n":1}\n\ndata: [DONE]\n\n'))
  const events = []
  for await (const event of eventsOf(response)) events.push(event)
  expect(events).toEqual([{ n: 1 }])
  return { body, cancel }
}

test('a body that ends just after its last event is not cancelled, so its connection can be used again', async () => {
  const { body, cancel } = await readToLastEvent()
  await vi.advanceTimersByTimeAsync(20)
  expect(cancel).not.toHaveBeenCalled()
  body.close()
  await vi.runAllTimersAsync()
  expect(cancel).not.toHaveBeenCalled()
})

test('a body that stays open is cancelled', async () => {
  const { cancel } = await readToLastEvent()
  await vi.runAllTimersAsync()
  expect(cancel).toHaveBeenCalledOnce()
})
