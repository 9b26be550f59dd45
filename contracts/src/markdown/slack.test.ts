import { expect, test } from 'vitest'
import { testSplitting } from '../../../tests/rig/markdown.ts'
import { escapeMrkdwn, splitForSlack } from './slack.ts'

testSplitting({
  split: splitForSlack,
  fits: (part) => Buffer.byteLength(part) <= 3900,
  shown: (text) => text.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&'),
  fence: '```',
  harm: /<(?!https?:\/\/|mailto:)/,
})

test.each([
  ['styles', '**b** *i* ~~s~~ `a<b` ***both***', '*b* _i_ ~s~ `a&lt;b` _*both*_'],
  ['a style over two lines', '**one\ntwo**', '*one*\n*two*'],
  ['a heading', '## A **big** day', '*A big day*'],
  ['a link', '[a > b](https://a.example/?x=1&y=2)', '<https://a.example/?x=1&amp;y=2|a &gt; b>'],
  ['a mail address', '<ann@a.example>', '<mailto:ann@a.example|ann@a.example>'],
  ['a bare URL', 'https://a.example/__init__.py?to=@here', 'https://a.example/__init__.py?to=@here'],
  ['an image', '![a cat](https://a.example/c.png)', '<https://a.example/c.png|a cat>'],
  ['a link to a script', '[run](javascript:go)', '[run](javascript:go)'],
  ['a link to a group', '[all](!channel)', '[all](!channel)'],
  ['a ping in an address', '[a](<http://a.example/|\\>\\<!here>)', '<http://a.example/%7C%3E%3C!here|a>'],
  ['a ping in a label', '[><!here>](http://a.example)', '<http://a.example|&gt;&lt;!here&gt;>'],
  ['a ping in code', '```sh\n<!channel>\n```', '```\n&lt;!channel&gt;\n```'],
  ['a ping in pieces', '@``here` ``', '@\u200bhere`'],
  ['HTML', '<b>hi</b>', '&lt;b&gt;hi&lt;/b&gt;'],
  ['a list', '- a\n  - b', '• a\n  • b'],
  ['an open fence', 'Look:\n```ts\nlet a', 'Look:\n```\nlet a\n```'],
])('%s is written as mrkdwn', (_name, markdown, written) => {
  expect(splitForSlack(markdown)).toEqual([written])
})

test('plain text can neither ping nor open a fence', () => {
  expect(escapeMrkdwn('<@U1> & @channel ``` ann@here.example')).toBe(
    '&lt;@U1&gt; &amp; @\u200bchannel `\u200b`\u200b` ann@here.example',
  )
})
