import { expect, test } from 'vitest'
import { testSplitting } from '../../../tests/rig/markdown.ts'
import { escapeDiscord, splitForDiscord } from './discord.ts'

testSplitting({
  split: splitForDiscord,
  fits: (part) => part.length <= 2000,
  shown: (text) => text,
  fence: '```ts',
  harm: /@everyone|@here|<@[!&]?\d|\]\(<?steam:|(?<!\\)<steam:/,
})

test.each([
  'It costs ~5 to ~10 | 5*3 = 15, see C:\\Users and my_file_name #1 (a[0]) <b> & so on.',
  'Two spaces  \n   and an indent\n\n\n\n  after three empty lines.',
  'https://a.example/__init__.py?a=*b*c',
  '# Title\n\n**b** *i* ~~s~~ `@everyone` [a](https://a.example) <https://b.example>',
  '3. three\n   - nested\n     more\n4. four',
  '```ts\n@everyone <@&1> \\*\n```',
  '`` a`b ``',
])('%j needs no conversion', (text) => {
  expect(splitForDiscord(text)).toEqual([text])
})

test.each([
  ['underscores', '__b__ _i_', '**b** *i*'],
  ['a deep heading', '#### Deep', '**Deep**'],
  ['escaped marks', '\\*a\\* \\_b\\_ a || b', '\\*a\\* \\_b\\_ a \\|\\| b'],
  ['an escaped heading', '\\# a\n-# b', '\\# a\n\\-# b'],
  ['a bracket in an address', '[a](https://a.example/b_(c))', '[a](https://a.example/b_%28c%29)'],
  [
    'a label like an address',
    '[https://a.example](https://b.example)',
    'https://a.example (https://b.example)',
  ],
  ['a mail link', '[Ann](mailto:ann@a.example)', 'Ann (mailto:ann@a.example)'],
  ['a link to an app', '[play](steam://run)', '[play]\\(steam://run)'],
  ['a link to an app behind a URL', '[http://a.example/](steam://run)', '[http://a.example/]%28steam://run)'],
  ['pings', '@everyone <@&1> <@2>', '@\u200beveryone <@\u200b&1> <@\u200b2>'],
  ['a ping in pieces', '#### @**here**', '**@\u200bhere**'],
  ['a ping in a link', '[@here](https://a.example/@here)', '[@\u200bhere](https://a.example/%40here)'],
])('%s is written for Discord', (_name, markdown, written) => {
  expect(splitForDiscord(markdown)).toEqual([written])
})

test('plain text shows as it is', () => {
  expect(escapeDiscord('> **a** `b`\n# @here')).toBe('\\> \\*\\*a\\*\\* \\`b\\`\n\\# @\u200bhere')
})
