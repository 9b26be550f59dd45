import fc from 'fast-check'
import { expect, test } from 'vitest'
import { describeSources, markToPassOn, mergeMarks, pageMark } from './mark.ts'

const sources = fc.array(fc.stringMatching(/^(page:[ab]\/[a-f]|site:[abc]|tool:[a-f])$/), { maxLength: 4 })
const marks = fc.array(fc.record({ outside: sources, private: sources }), { maxLength: 8 })

test('a merged mark stays small, and has a kind exactly if one of its parts has', () => {
  const property = fc.property(marks, (parts) => {
    const merged = markToPassOn(parts.reduce((all, part) => mergeMarks(all, part), mergeMarks()))
    for (const kind of ['outside', 'private'] as const) {
      expect(merged[kind].length > 0).toBe(parts.some((part) => part[kind].length > 0))
      expect(merged[kind].length).toBeLessThanOrEqual(5)
    }
  })
  fc.assert(property, { seed: 16 })
})

test('sources are named newest first, without a query, and only by site once passed on', () => {
  const pages = [1, 2, 3, 4, 5].map((page) => pageMark(new URL(`https://a.example/${page}?key=secret`)))
  const mark = mergeMarks(...pages)
  expect(describeSources(mark.outside)).toBe(
    'the web page a.example/5, the web page a.example/4, the web page a.example/3, the web page a.example/2 and others',
  )
  expect(describeSources(markToPassOn(mark).outside)).toBe('a web page on a.example and others')
})
