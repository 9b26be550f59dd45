import fc from 'fast-check'
import { expect, test } from 'vitest'
import { MAX_PASSAGE_CHARACTERS, passagesOf } from './passages.ts'

test('a passage starts with the headings above it, and a comment in a code block is none', () => {
  const text =
    'Intro\n# Returns\n## Damaged\nSend a photo.\n```sh\n# a comment\n```\n## Empty\n# Shipping\nFree.'
  const passages = [
    'Intro',
    'Returns > Damaged\n\nSend a photo.\n```sh\n# a comment\n```',
    'Returns > Empty',
    'Shipping\n\nFree.',
  ]
  expect(passagesOf(text)).toEqual(passages)
  expect(passagesOf(`\ufeff${text.replaceAll('\n', '\r\n')}`)).toEqual(passages)
})

test('a long text is cut after a sentence', () => {
  const passages = passagesOf('Seven words make up this one sentence. '.repeat(100))
  expect(passages.map((passage) => `${passage.slice(0, 5)}${passage.at(-1)}`)).toEqual(
    Array(4).fill('Seven.'),
  )
})

test('any text is kept whole, in bounded passages with no character cut in two', () => {
  const piece = fc.tuple(
    fc.constantFrom('a', '🧾', '語。', ' ', '\n', 'b. ', '\n\n'),
    fc.integer({ min: 1, max: 1500 }),
  )
  const keepsAll = fc.property(fc.array(piece), (pieces) => {
    const text = pieces.map(([unit, times]) => unit.repeat(times)).join('')
    const passages = passagesOf(text)
    expect(passages.join('').replace(/\s/g, '')).toBe(text.replace(/\s/g, ''))
    expect(
      passages.filter((each) => each.length > MAX_PASSAGE_CHARACTERS || /\p{Surrogate}/u.test(each)),
    ).toEqual([])
  })
  fc.assert(keepsAll, { seed: 1, numRuns: 100 })
})
