import fc from 'fast-check'
import { expect, test } from 'vitest'
import { MASK, maskFields, maskInput, redact, sensitiveFields } from './redaction.ts'

test('no secret is left, whatever it holds and whatever stands around it', () => {
  const secret = fc.string({ unit: 'grapheme', minLength: 6 })
  const property = fc.property(secret, fc.string(), (value, around) => {
    for (const echo of [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value)])
      expect(redact(around + echo + around, [value])).toBe(around + MASK + around)
  })
  fc.assert(property, { seed: 3 })
})

test.each([
  ['JSON in ASCII', 'p\\u00e4ss <w&rd>/1'],
  ['JSON that is safe in HTML', 'päss \\u003cw\\u0026rd\\u003e/1'],
  ['JSON with escaped slashes', 'päss <w&rd>\\/1'],
  ['a form', 'p%C3%A4ss+%3Cw%26rd%3E%2F1'],
])('a secret is found in %s', (_, echo) => {
  expect(redact(echo, ['päss <w&rd>/1'])).toBe(MASK)
})

test.each(['a:', 'an:', 'ann:'])('a secret is found in the base64 of a longer text, after %s', (before) => {
  const secret = 'correct-horse-battery'
  const left = redact(btoa(`${before}${secret}!`), [secret]).replace(MASK, '')
  expect(left.length).toBeLessThanOrEqual(12)
})

test('secrets that overlap leave no part of either', () => {
  expect(redact('<abcdefghij>', ['abcdef', 'defghij', 'redacted'])).toBe(`<${MASK}>`)
})

test('a secret may be as long as a document', () => {
  const secret = 'scan'.repeat(50_000)
  expect(redact(`got ${secret}.`, [secret])).toBe(`got ${MASK}.`)
})

test.each([
  { type: 'string', sensitive: true },
  { anyOf: [{ type: 'string', sensitive: true }, { type: 'null' }] },
  { type: 'array', items: { sensitive: true } },
  { $ref: '#/$defs/Number' },
])('a field with the schema %j is sensitive', (card) => {
  const $defs = { Number: { sensitive: true }, Loop: { anyOf: [{ $ref: '#/$defs/Loop' }] } }
  const input = { $defs, properties: { loop: { $ref: '#/$defs/Loop' }, pay: { properties: { card } } } }
  expect(sensitiveFields({ name: 'pay', description: '', effect: 'unsafe', input })).toEqual(['card'])
})

test('a field is masked in text just as in the value that the text stands for', () => {
  const property = fc.property(fc.jsonValue(), fc.jsonValue(), fc.nat(2), (hidden, other, indent) => {
    const text = JSON.stringify({ a: [{ Card: hidden, other }], card: hidden }, null, indent)
    const masked = JSON.parse(maskFields(text, ['card']).text)
    expect(masked).toEqual(maskInput(JSON.parse(text), ['card']))
    expect([masked.card, masked.a[0].Card]).toEqual([MASK, MASK])
  })
  fc.assert(property, { seed: 3 })
})

test.each(['{"card": "4111 1111', '{"card": {"number": "4111 1111', '{"card": "4111 \\\n1111"}'])(
  'a field is masked in the broken JSON %j',
  (text) => {
    expect(maskFields(text, ['card']).text).not.toMatch(/111/)
  },
)
