import fc from 'fast-check'
import { expect, test } from 'vitest'
import { tokensIn } from '../../context/tokens.ts'
import { Catalogue } from './catalogue.ts'
import { asWritten, unwrapCall } from './indirect-calls.ts'
import { listCompactly } from './listing.ts'
import { searchTool } from './search.ts'

const spec = (name: string, description = '', ...fields: string[]) => ({
  name,
  description,
  input: { type: 'object', properties: Object.fromEntries(fields.map((field) => [field, {}])) },
})
const numbered = (prefix: string, count: number) => Array.from({ length: count }, (_, n) => `${prefix}${n}`)

test('any list keeps to its tokens, whatever the order of its names', () => {
  const name = fc.stringMatching(/^([a-e]{1,3}_)?[a-zA-Z]{1,30}$/)
  const names = fc.uniqueArray(name, { minLength: 1, maxLength: 300, size: 'max' })
  const property = fc.property(names, fc.integer({ min: 50, max: 3000 }), (all, maxTokens) => {
    const list = listCompactly(all, maxTokens)
    expect(tokensIn(list)).toBeLessThanOrEqual(maxTokens)
    expect(listCompactly(all.toReversed(), maxTokens)).toBe(list)
  })
  fc.assert(property, { seed: 16, numRuns: 40 })
})

test('small groups are named whole beside a large one, which gets its count and its words', () => {
  const names = [...numbered('crm_listDeals_', 900), 'memory_search', 'memory_write', 'shell']
  expect(listCompactly(names, 200).split('\n')).toEqual([
    '- crm_*: 900 tools, with words such as list deals',
    '- memory_search, memory_write',
    '- shell',
  ])
})

const tools = [
  ...numbered('crm_report_', 200).map((name) => spec(name, 'Get a report of the sales in a region.')),
  spec('git_createPullRequest', 'Propose a change.'),
  spec('git_list_repos', 'All that the account can see.'),
  spec('git_list_issues', 'List the issues of a repository.', 'milestone'),
  spec('keys_listAPIKeys'),
  spec('hr_leave', '查询员工的年假余额'),
  spec('search', 'Look in the wiki.'),
  spec('mail_search', 'Look in the mailbox.'),
]

async function search(query: string, among = tools, limit = 16_000) {
  const { text } = await searchTool(new Catalogue(among, []), () => true, limit).run({ query })
  const lines = text.split('\n')
  return { text, names: lines.filter((line) => line.startsWith('{')).map((line) => JSON.parse(line).name) }
}

test.each([
  ['creating pull requests', 'git_createPullRequest'],
  ['list my repositories', 'git_list_repos'],
  ['get the milestone', 'git_list_issues'],
  ['api key', 'keys_listAPIKeys'],
  ['年假', 'hr_leave'],
  ['search mail', 'mail_search'],
  ['search', 'search'],
  ['schema of crm_report_17 please', 'crm_report_17'],
])('"%s" finds %s first', async (query, name) => {
  expect((await search(query)).names[0]).toBe(name)
})

test('exact names give just those tools, and many matches are counted', async () => {
  expect((await search('hr_leave, crm_report_7')).names).toEqual(['crm_report_7', 'hr_leave'])
  const { text, names } = await search('sales')
  expect([names.length, text]).toEqual([5, expect.stringContaining('195 more match')])
  expect((await search('sales', tools, 500)).text.length).toBeLessThanOrEqual(500)
  for (const query of ['zebra', '', '*']) expect((await search(query)).text).toContain('No tool matches')
})

test('the catalogue is needed past 128 tools or a quarter of the window, unless it would save little', () => {
  const isNeeded = (count: number, chars: number, window: number) => {
    const granted = numbered('t', count).map((name) => spec(name, 'x'.repeat(chars)))
    return new Catalogue(granted, []).isNeeded(window, { maxTools: 128, windowShare: 0.25 })
  }
  expect([isNeeded(128, 1, 1e6), isNeeded(129, 1, 1e6)]).toEqual([false, true])
  expect([isNeeded(7, 3000, 32_000), isNeeded(8, 3000, 32_000)]).toEqual([false, true])
  expect(isNeeded(2, 1000, 1000)).toBe(false)
})

const unwrap = (text: string) => unwrapCall({ id: '1', name: 'tool_call', arguments: text }, 100)

test.each([
  ['{"name":"a","input":{"n":12345678901234567891}}', '{"n":12345678901234567891}'],
  ['{"name":"a"}', '{}'],
  ['{"name":"a","input":"{\\"n\\":1}"}', '"{\\"n\\":1}"'],
  [JSON.stringify('{"name":"a","input":{"n":1}}'), '{"n":1}'],
])('%s is a call of the real tool', (text, inner) => {
  expect(unwrap(text)).toEqual({ id: '1', name: 'a', arguments: inner, indirect: true })
})

test.each([
  ['{"name":"a","card":"4111"}', 'takes only'],
  ['{"name":"tool_call","input":{}}', 'cannot call itself'],
  ['{"input":{}}', 'takes only'],
  ['[]', 'takes only'],
  ['{"name":"a","inp', 'not valid JSON'],
  [JSON.stringify({ name: 'a', input: { list: Array(200).fill(0) } }), 'more than 100 values'],
])('%s is refused', (text, why) => {
  expect(unwrap(text)).toContain(why)
})

test('a prompt has the call as the model wrote it', () => {
  const written = { id: '1', name: 'tool_call', arguments: '{"name":"a\\"b","input":{"n":[1]}}' }
  expect(asWritten(unwrapCall(written, 100))).toEqual(written)
})
