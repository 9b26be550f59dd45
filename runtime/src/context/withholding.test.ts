import { expect, test, vi } from 'vitest'
import type { HistoryEvent } from '../host.ts'
import { WITHHELD, withholdFromPrompt } from './withholding.ts'

test('a long search for quotes lets other work run meanwhile', async ({ onTestFinished }) => {
  const text = 'The code of the back gate is four seven one one.'
  const history = [
    { type: 'context.added', data: { memories: [{ id: 'memory', text }] } },
    ...Array.from({ length: 3 }, () => ({ type: 'model.response', data: { text, toolCalls: [] } })),
  ].map((event, index) => ({ ...event, seq: index + 1, position: index + 1 }) as HistoryEvent)
  // Each event seems to take a second.
  let now = 0
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => (now += 1000))
  onTestFinished(() => clock.mockRestore())

  let hasOtherWorkRun = false
  setImmediate(() => {
    hasOtherWorkRun = true
  })
  const withheld = await withholdFromPrompt(history, ['memory'])
  expect(hasOtherWorkRun).toBe(true)
  expect(withheld.history.at(-1)?.data).toMatchObject({ text: `${WITHHELD}.` })
})
