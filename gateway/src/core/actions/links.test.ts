import { expect, test } from 'vitest'
import { mentionsLoosely, mentionsWhole, spellingsOf } from './links.ts'

test.each([
  ['https://a.example/b?c=d', 'See https://a.example/b?c=d.', true],
  ['https://a.example/b#top', '[b](https://a.example/b "B")', true],
  ['https://a.example/b', '<https://a.example/b#top|b>', true],
  ['https://a.example/b_(c)', '[b](https://a.example/b_\\(c\\))', true],
  ['https://a.example/', 'What is on a.example?', true],
  ['https://a.example/é', '见 https://a.example/é。', true],
  ['https://a.example/é', 'https://a.example/%C3%A9', true],
  ['https://a.example/b', 'https://a.example/b?c=d', false],
  ['https://a.example/b', 'https://a.example/b.html', false],
  ['https://a.example/B', 'https://a.example/b', false],
  ['https://a.example/', 'https://a.example.org/ and https://b.a.example/ and ann@a.example', false],
  ['https://a.example:4711/b', 'https://a.example/b', false],
])('%s stands whole in "%s": %s', (address, text, isWhole) => {
  expect(mentionsWhole(text, spellingsOf(address))).toBe(isWhole)
})

test.each([
  ['https://a.example/b', 'https://a.example/b\f'],
  ['https://a.example/b', '\vhttps://a.example/b\v'],
  ['https://a.example/b', '\ba.example/b'],
  ['https://a.example/bN', 'https://a.example/b\\N'],
  ['https://a.example/b%2f%2f', 'https://a.example/b%2f%2f'],
])('%s, which is whole if a tool repeats %j, is found in the model’s call too', (address, argument) => {
  const spellings = spellingsOf(address)
  expect(mentionsWhole(argument, spellings)).toBe(true)
  const storedCall = JSON.stringify({ arguments: JSON.stringify({ argument }) })
  expect(
    mentionsLoosely(
      storedCall,
      spellings.map((each) => each.toLowerCase()),
    ),
  ).toBe(true)
})

test('a long run of backslashes is read in one pass', () => {
  const text = `${'\\'.repeat(1_000_000)} https://a.example/b`
  expect(mentionsWhole(text, spellingsOf('https://a.example/b'))).toBe(true)
})
