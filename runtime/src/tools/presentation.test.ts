import fc from 'fast-check'
import { expect, test } from 'vitest'
import { present } from './presentation.ts'

const plain = { secrets: ['hunter22'], sensitive: ['card'], input: { card: '4111' }, limit: 20 }

test('a long result is kept whole, and the model gets a start that cuts no character', () => {
  const property = fc.property(fc.string({ unit: fc.constantFrom('a', '😀'), minLength: 21 }), (text) => {
    const shown = present('succeeded', { text }, plain)
    const [start = '', note] = shown.text.split('\n\n')
    expect(Buffer.from(start).toString()).toBe(text.slice(0, start.length))
    expect([19, 20]).toContain(start.length)
    expect(note).toContain(`offset ${start.length}`)
    expect(shown.files?.map(({ data }) => Buffer.from(data).toString())).toEqual([text])
  })
  fc.assert(property, { seed: 3 })
})

test('a secret that lies across the cut is masked first', () => {
  expect(present('succeeded', { text: `${'-'.repeat(15)}hunter22` }, plain).text).not.toContain('hunt')
})

test('files are redacted, and keep their other bytes', () => {
  const bytes = (text: string) => Buffer.from(`\xff\x00${text}`, 'latin1')
  const file = { name: 'hunter22', mediaType: 'text/hunter22', data: bytes('4111') }
  expect(present('succeeded', { text: '', files: [file] }, plain).files).toEqual([
    { name: '[redacted]', mediaType: 'text/[redacted]', data: bytes('[redacted]') },
  ])
})

test('files past the limit are counted aloud', () => {
  const files = Array(23).fill({ name: 'a', mediaType: 'image/png', data: Buffer.of(1) })
  const shown = present('succeeded', { text: '', files }, plain)
  expect([shown.files?.length, shown.text]).toEqual([20, expect.stringContaining('3 files')])
})
