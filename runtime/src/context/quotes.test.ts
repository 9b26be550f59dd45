import type { Copy } from '@turnkeep/contracts'
import { expect, test } from 'vitest'
import { copiesQuotedIn, quoteFinder, replaceRanges } from './quotes.ts'

const memory = (text: string): Copy => ({ id: text, kind: 'memory', text })

function mask(text: string, withheld: Copy, ...kept: Copy[]): string {
  return replaceRanges(text, quoteFinder([withheld], kept)(text), '#')
}

test.for([
  ['The safe opens with heliotrope.', 'Yes: your SAFE opens  with *heliotrope*!', 'Yes: your #*!'],
  ['Ann keeps the spare key under pot 7', 'She keeps the spare key under pot 7, I think', 'She #, I think'],
  ['Likes oolong', 'Ann likes oolong, and likes jam', 'Ann #, and likes jam'],
  ['First line here\nand "second" line', '{"a":"first line here\\nand \\"second\\" line"}', '{"a":"#"}'],
  ['我们的发票都寄到上海办公室。', '是，发票都寄到上海办公室吧', '是，#吧'],
])('a quote of %j is found', ([text, quoting, masked]) => {
  expect(mask(quoting, memory(text))).toBe(masked)
})

test.for([
  ['42', 'Order 42 has shipped'],
  ['Ann’s order number is 12345', 'The order number is 777'],
  ['Likes oolong', 'Bob dislikes oolong'],
])('a few words in common with %j are no quote', ([text, other]) => {
  expect(mask(other, memory(text))).toBe(other)
})

test('what a corrected memory has in common with the old one stays', () => {
  const [old, corrected] = ['Ghent', 'Lille'].map((city) =>
    memory(`The northern warehouse of the firm is in ${city}`),
  )
  expect(mask(old.text, old, corrected)).toBe('The northern warehouse of the firm is in #')
  expect(mask(corrected.text, old, corrected)).toBe(corrected.text)
})

test('a text that is too long to search counts as quoting every copy', () => {
  const copies = [memory('Likes oolong'), memory('Lives in Ghent')]
  const report = (words: number) => `She likes oolong. ${'a '.repeat(words)}`
  expect(copiesQuotedIn([report(1000)], copies)).toEqual([copies[0]])
  expect(copiesQuotedIn([report(2_000_000)], [...copies, ...copies])).toEqual(copies)
})
