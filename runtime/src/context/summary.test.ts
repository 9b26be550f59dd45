import fc from 'fast-check'
import { expect, test } from 'vitest'
import { readSummary } from './summary.ts'

const text = fc.string({ unit: fc.constantFrom('a', '字', ' ', '\n', '<', '/', '>', '$&', '…') })
const fact = text.map((each) => ({ fact: each }))

test('the first ten facts that hold a word are taken, and the rest of the text is the summary', () => {
  const property = fc.property(fc.array(fc.oneof(text, fact), { maxLength: 40, size: 'max' }), (parts) => {
    const written = parts.map((part) =>
      typeof part === 'string' ? part : `<remember>${part.fact}</remember>`,
    )
    const facts = parts.flatMap((part) => (typeof part === 'string' ? [] : [part.fact.trim()]))
    expect(readSummary(written.join(''))).toEqual({
      text: parts
        .filter((part) => typeof part === 'string')
        .join('')
        .trim(),
      facts: facts.filter((each) => /[a字]/.test(each)).slice(0, 10),
    })
  })
  fc.assert(property, { seed: 1 })
})

test('a tag that is never closed stays in the summary', () => {
  expect(readSummary('They talked. <remember>Ann')).toEqual({ text: 'They talked. <remember>Ann', facts: [] })
})
