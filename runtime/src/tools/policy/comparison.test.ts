import { Comparison } from '@turnkeep/contracts'
import { expect, test } from 'vitest'
import { compare, compareAt } from './comparison.ts'

test.each([
  ['docs/*', 'docs/a/../b.md', true],
  ['docs/*', 'docs/../secrets/key', 'unclear'],
  ['/etc/passwd', '/tmp/../etc//./passwd', 'unclear'],
  ['/etc/*', '/tmp/a', false],
  ['https://example.com/*', 'https://example.com/a?next=https://b', true],
  ['cat *', 'cat docs/../a', true],
])('the glob %s against %s is %s', (glob, value, match) => {
  expect(compare(value, Comparison.parse({ glob }))).toBe(match)
})

test.each([
  [{ to: { region: 'north' } }, true],
  [{ to: { Region: 'north' } }, 'unclear'],
  [{ to: { region: 'north' }, TO: { region: 'south' } }, 'unclear'],
  [{ to: { region: 'south', REGION: 'west' } }, false],
])('a name in another case cannot get past a rule: %j is %s', (input, match) => {
  expect(compareAt(input, 'to.region', Comparison.parse({ eq: 'north' }))).toBe(match)
})
