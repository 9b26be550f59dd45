import { expect, test } from 'vitest'
import { findMisspellings } from './misspellings.ts'

const check = (tool: string) => findMisspellings({ ask: [{ tool }] }, ['notes_write', 'web_fetch'])

test.each(['notes_wirte', 'Notes_*', 'NOTES_WRIT?'])('a rule for %s is told what it nearly names', (tool) => {
  expect(check(tool)).toEqual([`"ask" names ${tool}, which no source offers. Did you mean notes_write?`])
})

test.each(['notes_write', 'notes_*', '*', 'billing_*'])('a rule for %s is left alone', (tool) => {
  expect(check(tool)).toEqual([])
})
