import { expect, test } from 'vitest'
import type { Dialect } from './dialect.ts'
import { splitMarkdown } from './split.ts'

const dialect: Dialect = {
  limit: 100,
  size: (text) => text.length,
  marks: { bold: '**', italic: '_', strike: '~' },
  bullet: '-',
  headingLevels: 1,
  text: (plain) => plain,
  line: (written) => written,
  canLink: () => true,
  link: (label, url) => `<${url}|${label}>`,
  canInline: () => true,
  inlineCode: (code) => `\`${code}\``,
  codeBlock: (code, language) => `\`\`\`${language}\n${code}\n\`\`\``,
}
const split = (markdown: string) => splitMarkdown(markdown, dialect)
const words = (count: number) => Array(count).fill('word').join(' ')

test.each([
  ['a list that leaves the counting to us', '1. a\n1. b\n1. c', '1. a\n2. b\n3. c'],
  ['a list with its own numbers', '7) a\n9) b', '7) a\n9) b'],
  ['tasks', '* [ ] a\n* [x] b', '- ☐ a\n- ☑ b'],
  ['code in a list', '1. ```sh\n   ls\n   ```\n2. b', '1. \n```sh\nls\n```\n2. b'],
  ['more than a language after a fence', '```ts a.ts\nb\n```', 'a.ts\n```ts\nb\n```'],
  ['nested quotes', '> a\n> > - b', '> a\n> - b'],
  ['a reference link', '[a][r]\n\n[r]: http://a.example', '<http://a.example|a>'],
  ['a definition that nothing uses', 'See:\n\n[1]: http://a.example', 'See:\n\n[1]: http://a.example'],
  ['a footnote', 'So[^1].\n\n[^1]: http://a.example *x*', 'So[^1].\n\n[^1]: http://a.example _x_'],
  ['a table', '|a|n|\n|-|-:|\n|日本|**100**|', '```\na    |   n\n-----|----\n日本 | 100\n```'],
  ['a table with a cell too many', '|a|\n|-|\n|b|c|', '```\n|a|\n|-|\n|b|c|\n```'],
  ['unfinished marks', 'a **b [c](http://', 'a **b [c](http://'],
  ['nothing', ' \n', '…'],
])('%s stays readable', (_name, markdown, written) => {
  expect(split(markdown)).toEqual([written])
})

test.each([
  ['a block', `${words(13)}\n\na\n${words(10)}`, [words(13), `a\n${words(10)}`]],
  ['a line', `${words(12)}\nSo. ${words(10)}`, [words(12), `So. ${words(10)}`]],
  ['a sentence', `${words(12)}. ${words(10)}`, [`${words(12)}.`, words(10)]],
  ['a word', words(25), [words(20), words(5)]],
])('a part ends with %s if nothing better is near', (_name, markdown, parts) => {
  expect(split(markdown)).toEqual(parts)
})

test('a short opening shares its message with the start of a long block', () => {
  expect(split(`Hi.\n\n${words(25)}`)).toEqual([`Hi.\n\n${words(19)}`, words(6)])
})

test('an emoji moves to the next part whole, however little room is left', () => {
  expect(split(`a${'\n'.repeat(95)}👨‍👩‍👧‍👦`)).toEqual(['a', '👨‍👩‍👧‍👦'])
})

test('a heading goes with what it heads', () => {
  expect(split(`${words(19)}\n# A\nmore text`)).toEqual([words(19), '# A\nmore text'])
})

test('a link or a bare URL moves to the next part whole', () => {
  const url = `http://a.example/${'b'.repeat(50)}`
  expect(split(`${words(8)} ${url}`)).toEqual([words(8), url])
  expect(split(`${words(8)}\n\n${url}`)).toEqual([words(8), url])
  expect(split(`${words(12)} [${words(6)}](http://a.example)`)).toEqual([
    words(12),
    `<http://a.example|${words(6)}>`,
  ])
})

test('styles, quotes and margins carry over a cut', () => {
  expect(split(`> - **${words(25)}**`)).toEqual([`> - **${words(18)}**`, `>   **${words(7)}**`])
})

test('a table repeats its header after a cut, and keeps its rows whole', () => {
  const rows = Array.from({ length: 30 }, (_, index) => `${index + 10} | x`)
  const parts = split(`id|v\n-|-\n${rows.join('\n')}`).map((part) => part.split('\n'))
  expect(parts.length).toBeGreaterThan(1)
  for (const lines of parts) expect(lines.slice(0, 3)).toEqual(['```', 'id | v', '---|--'])
  expect(parts.flatMap((lines) => lines.slice(3, -1))).toEqual(rows)
})
