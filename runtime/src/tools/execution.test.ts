import { type Tool, type ToolContext, ToolRefusal } from '@turnkeep/contracts'
import { expect, test, vi } from 'vitest'
import { tryOnce } from './execution.ts'

function attempt(run: Tool['run'], cancel = new AbortController().signal) {
  const tool: Tool = { name: 'a', description: '', input: {}, effect: 'unsafe', timeout: 10, run }
  // None of these tools reads its context.
  return tryOnce(tool, {}, {} as ToolContext, cancel)
}

test.each([
  [new ToolRefusal('No.'), 'refused', 'No.'],
  [new Error('Lost', { cause: new Error('reset') }), 'broke', 'Lost (reset)'],
  ['text', 'broke', 'text'],
  [Object.assign(Object.create(null), { code: 7 }), 'broke', '{"code":7}'],
])('a tool that throws %o is read honestly', async (error, kind, reason) => {
  expect(await attempt(() => Promise.reject(error))).toMatchObject({ kind, reason })
})

test('a tool that ignores its signal is left at the time-out, in doubt', async () => {
  expect(await attempt(() => new Promise(() => {}))).toMatchObject({ kind: 'broke' })
})

test('a tool does not start after a cancel', async () => {
  const run = vi.fn()
  expect(await attempt(run, AbortSignal.abort())).toMatchObject({ kind: 'refused' })
  expect(run).not.toHaveBeenCalled()
})
