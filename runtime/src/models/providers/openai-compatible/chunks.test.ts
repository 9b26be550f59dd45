import { Readable } from 'node:stream'
import { expect, test } from 'vitest'
import { readChunks } from './chunks.ts'

async function read(...chunks: object[]) {
  const events = await Readable.from(readChunks(Readable.from(chunks))).toArray()
  return events.filter((event) => event.type !== 'progress')
}

const delta = (fields: object) => ({ choices: [{ delta: fields }] })
const finish = (reason: string) => ({ choices: [{ finish_reason: reason }] })
const part = (index?: number, id?: string, name?: string, input?: unknown) =>
  delta({ tool_calls: [{ index, id, function: { name, arguments: input } }] })

test.each([
  [
    'interleaved by index',
    [
      part(0, 'a', 'f', '{"n"'),
      part(1, 'b', 'g', '{'),
      part(0, undefined, undefined, ':1}'),
      part(1, undefined, undefined, '}'),
    ],
  ],
  ['with no index', [part(undefined, 'a', 'f', '{"n":1}'), part(undefined, 'b', 'g', '{}')]],
  ['with index 0 for all', [part(0, 'a', 'f', '{"n":1}'), part(0, 'b', 'g', '{'), part(0, '', '', '}')]],
  [
    'with a new id on every fragment',
    [part(0, 'a', 'f', '{"n"'), part(0, 'x', undefined, ':1}'), part(1, 'b', 'g', '{}')],
  ],
  [
    'with the name on every fragment',
    [part(0, 'a', 'f', '{"n"'), part(0, 'a', 'f', ':1}'), part(1, 'b', 'g', '{}')],
  ],
  [
    'with neither index nor id',
    [part(undefined, undefined, 'f', '{"n":1}'), part(undefined, undefined, 'g', '{}')],
  ],
  ['with one id for all', [part(0, 'a', 'f', '{"n":1}'), part(1, 'a', 'g', '{}')]],
  ['with arguments as objects', [part(0, 'a', 'f', { n: 1 }), part(1, 'b', 'g', {})]],
])('tool calls that come %s are joined, though the finish says "stop"', async (_, chunks) => {
  const events = await read(...chunks, finish('stop'))
  expect(events).toMatchObject([
    { call: { name: 'f', arguments: '{"n":1}' } },
    { call: { name: 'g', arguments: '{}' } },
    { type: 'finish', reason: 'stop' },
  ])
  expect(new Set(['', events[0].call.id, events[1].call.id]).size).toBe(3)
})

test('usage is read from a last chunk with no choices, and left out when it is partial', async () => {
  const usage = { prompt_tokens: 3, completion_tokens: 2 }
  expect(await read({ choices: [], usage })).toEqual([
    { type: 'usage', usage: { inputTokens: 3, outputTokens: 2 } },
  ])
  expect(await read({ usage: { total_tokens: 5 } })).toEqual([])
})

test('reasoning is not text, and a stream has no finish unless the server gives one', async () => {
  const chunks = [
    delta({ reasoning: 'a' }),
    delta({ reasoning_content: 'b', content: null }),
    delta({ content: 'c' }),
  ]
  expect(await read(...chunks)).toEqual([{ type: 'text', text: 'c' }])
})

test('calls that the length limit cut off come with that finish', async () => {
  expect((await read(part(0, 'a', 'f', '{"n"'), finish('length'))).at(-1)).toEqual({
    type: 'finish',
    reason: 'length',
  })
})
