import { splitForSlack } from '@turnkeep/contracts/markdown'
import { expect, test } from 'vitest'
import { streamText } from './stream-text.ts'

const streamed = (markdown: string) => streamText(splitForSlack(markdown)[0] ?? '')

test.for([
  ['**bold**, ~~gone~~ and _soft_', '**bold**, ~~gone~~ and _soft_'],
  ['See [the docs](https://example.com/?a=1&b=2).', 'See [the docs](https://example.com/?a=1&b=2).'],
  ['Use `a * b * c` here', 'Use `a * b * c` here'],
  ['Almost **bo', 'Almost'],
  ['Almost [a li', 'Almost'],
  ['```\nlet a = 1', '```\nlet a = 1'],
])('%j streams as %j', ([markdown, expected]) => {
  expect(streamed(markdown)).toBe(expected)
})

test('a usual reply only ever grows, wherever it is cut', () => {
  const reply = [
    'Here is **the plan**, with `code` and [a link](https://example.com/a_b).',
    '- first step\n- second _step_',
    '1. one\n2. two',
    '```js\nconst a = 1 < 2\nrun(a)\n```',
    'That is all & more.',
  ].join('\n\n')
  const words = reply.split(/(?<=\s)/)
  let shown = ''
  for (let count = 1; count <= words.length; count++) {
    const next = streamed(words.slice(0, count).join(''))
    expect(next.slice(0, shown.length)).toBe(shown)
    shown = next
  }
  expect(shown).toMatch(/all & more\.$/)
})
