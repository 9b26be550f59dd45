import type { TranscriptEvent } from '@turnkeep/contracts'
import { expect, test } from 'vitest'
import { countRepeats } from './repeats.ts'

const call = (name: string, input = '{}') => ({ id: name, name, arguments: input })
const step = (name: string, text = 'same') => [
  { type: 'model.response', data: { toolCalls: [call(name)] } },
  { type: 'tool.result', data: { place: 0, status: 'succeeded', text } },
]
const message = [{ type: 'message.user', data: {} }]

test.each([
  ['the same write', 'write', [step('write'), step('write')], 2],
  ['a write with changing answers', 'write', [step('write', '1'), step('write', '2')], 2],
  ['a read with changing answers', 'read', [step('read', '1'), step('read', '2')], 1],
  ['a read with one answer', 'read', [step('read'), step('read'), step('read')], 3],
  ['two calls by turns', 'a', ['a', 'b', 'a', 'b', 'a', 'b'].map((name) => step(name)), 2],
  ['a new call', 'write', [step('write'), step('other')], 0],
  ['a message', 'write', [step('write'), message], 0],
])('repeats are counted after %s', (_, name, steps, count) => {
  // Only the fields that the count reads are given.
  const events = steps.flat() as TranscriptEvent[]
  expect(countRepeats(events, [call(name)], (tool) => tool === 'read')).toEqual([count])
})

test('the order of keys makes no new call', () => {
  const calls = [call('a', '{"x":1,"y":2}'), call('a', '{"y":2,"x":1}')]
  expect(countRepeats([], calls, () => false)).toEqual([0, 1])
})

test('a call’s arguments are read once, however many steps follow', () => {
  let reads = 0
  const watched = {
    ...call('read'),
    get arguments() {
      reads++
      return '{}'
    },
  }
  const [, result] = step('read')
  const events = [{ type: 'model.response', data: { toolCalls: [watched] } }, result] as TranscriptEvent[]
  for (let steps = 0; steps < 3; steps++)
    expect(countRepeats(events, [call('read')], () => true)).toEqual([1])
  expect(reads).toBe(1)
})
