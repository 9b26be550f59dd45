import { expect, test } from 'vitest'
import { toJavaScriptPattern } from './patterns.ts'

const raw = String.raw

test.each([
  [raw`^sku\:\d+$`, 'sku:12', 'sku12'],
  [raw`^https\:\/\/`, 'https://a', 'http://a'],
  [raw`^\d{4}\-\d{2}$`, '2027-01', '2027.01'],
  [raw`^[A-Za-z0-9\-\_]+$`, 'a-_', 'a^'],
  [raw`^[\w-.]+$`, 'a-.', 'a,'],
  [raw`^[+-\d]+\:$`, '-1:', ',:'],
  [raw`\A(?P<year>\d{4})-(?P=year)\Z`, '2027-2027', '2027-2028'],
  [raw`\A[[:alpha:]_][[:alnum:]]*\z`, '_a1', '1a'],
  [raw`^[^[:punct:]]+$`, 'ab', 'a['],
  [raw`^\pL\p{Greek}\p{^L}$`, 'éλ1', 'éa1'],
  [raw`^\p{Han}+\#$`, '汉字#', 'ab#'],
  [raw`^[\x{4e00}-\x{9fff}]\U0001F600$`, '汉😀', 'a😀'],
  [raw`^(?'n'a)(?#a remark)\Q.*\E$`, 'a.*', 'ab'],
  ['^{[a-z]{2}}$', '{ab}', '{abc}'],
  ['^[]a]+]$', ']a]', 'b]'],
])('%s takes %j and refuses %j', (written, taken, refused) => {
  const pattern = new RegExp(toJavaScriptPattern(written) ?? expect.unreachable(), 'u')
  expect([pattern.test(taken), pattern.test(refused)]).toEqual([true, false])
})

test.each([
  '(?i)abc',
  '(?x) a b',
  'a++',
  '(?>a)',
  'a{,3}',
  '[a-z&&[^b]]',
  '[a-z-[aeiou]]',
  raw`\p{IsGreek}`,
  raw`\h`,
  raw`\<a`,
  '(a',
  '[a',
])('%s has no one meaning in JavaScript', (written) => expect(toJavaScriptPattern(written)).toBeUndefined())
