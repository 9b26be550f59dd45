import { expect, test } from 'vitest'
import { MAX_THREADS, sideThread } from './side-thread.ts'

test('a thread waits for room, and gets it when another ends', async () => {
  const { signal } = new AbortController()
  const echo = () => sideThread('const answer = (question) => question')
  const [threads, late] = [Array.from({ length: MAX_THREADS }, echo), echo()]
  await Promise.all(threads.map((thread) => thread.ask('first', signal)))
  await expect(late.ask('no room', AbortSignal.timeout(500))).rejects.toThrow('aborted')
  const answer = late.ask('room', signal)
  await Promise.all(threads.map((thread) => thread.end()))
  expect(await answer).toBe('room')
  await late.end()
})
