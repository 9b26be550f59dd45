import { expect, test } from 'vitest'
import { readBlocks } from './blocks.ts'
import { readMrkdwn } from './mrkdwn.ts'

const shown = (...blocks: unknown[]) => readMrkdwn(readBlocks(blocks).mrkdwn, 'UBOT')
const text = (text: string, style?: object) => ({ type: 'text', text, style })
const section = (...elements: object[]) => ({ type: 'rich_text_section', elements })
const rich = (...elements: object[]) => ({ type: 'rich_text', elements })

test('rich text keeps its styles, links, lists, quotations and code', () => {
  const link = { type: 'link', url: 'https://example.com/?a=1&b=2', text: 'this' }
  const blocks = rich(
    section(
      text('See ', {}),
      link,
      text(' '),
      text('now', { bold: true }),
      { type: 'emoji', name: 'fire' },
      text('\n'),
    ),
    {
      type: 'rich_text_list',
      style: 'ordered',
      offset: 1,
      indent: 1,
      elements: [section(text('a')), section(text('b'))],
    },
    { type: 'rich_text_quote', elements: [text('one\ntwo')] },
    { type: 'rich_text_preformatted', elements: [text('a < b')] },
  )
  expect(shown(blocks).text).toBe(
    'See [this](https://example.com/?a=1&b=2) *now*:fire:\n  2. a\n  3. b\n> one\n> two\n```\na < b\n```',
  )
})

test('a table keeps its columns, with empty cells, numbers and bars', () => {
  const rows = [
    [{ type: 'raw_text', text: 'Item' }, rich(section(text('Sum')))],
    [
      { type: 'raw_text', text: 'a|b' },
      { type: 'raw_number', value: 12 },
    ],
    [null, { type: 'raw_text', text: 'x\ny' }],
  ]
  expect(shown({ type: 'table', rows }).text).toBe(
    '| Item | Sum |\n| --- | --- |\n| a\\|b | 12 |\n|  | x y |',
  )
})

test('only a real mention addresses the agent', () => {
  expect(shown(rich(section({ type: 'user', user_id: 'UBOT' }, text(' hi'))))).toEqual({
    text: 'hi',
    mentionsAgent: true,
  })
  expect(shown(rich(section(text('<@UBOT> hi'))))).toEqual({ text: '<@UBOT> hi', mentionsAgent: false })
})

test('an unknown kind of block gives its texts, and no shape or depth is an error', () => {
  let deep: object = text('too deep')
  for (let level = 0; level < 100_000; level++) deep = { elements: [deep] }
  const odd = [
    null,
    { type: 'table', rows: 7 },
    { type: 'date', timestamp: 'soon' },
    { type: 'rich_text_list', indent: 1e9 },
  ]
  const card = {
    type: 'card',
    title: { type: 'plain_text', text: 'Title' },
    body: { type: 'mrkdwn', text: 'Body' },
  }
  expect(shown(...odd, deep, card).text).toBe('Title\nBody')
})
