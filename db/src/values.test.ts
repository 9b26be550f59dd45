import fc from 'fast-check'
import { expect, test } from 'vitest'
import { cleanText, toJson } from './values.ts'

const pieces = ['\0', '\ud83d', '\ude00', '😀', '\\', '\\u0000', '\\ud800', 'u0000', '"', '\n', 'é', 'a']
const texts = fc.string({ unit: fc.constantFrom(...pieces) })
const seeded = { seed: 1, numRuns: 2000 }
const expected = (text) => text.toWellFormed().replaceAll('\0', '\ufffd')

test('U+0000 and lone surrogates become U+FFFD, and nothing else changes', () => {
  fc.assert(
    fc.property(texts, (text) => void expect(cleanText(text)).toBe(expected(text))),
    seeded,
  )
})

test('JSON is cleaned the same way in keys and values, and text that only spells an escape is left alone', () => {
  const property = fc.property(texts, texts, (key, value) => {
    expect(JSON.parse(toJson({ [key]: [value] }))).toEqual({ [expected(key)]: [expected(value)] })
  })
  fc.assert(property, seeded)
})
