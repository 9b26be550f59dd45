import { expect, test } from 'vitest'
import { readPair } from './pairs.ts'

test('a pair is split at its first equals sign', () => {
  expect(['a=b=c', 'a='].map(readPair)).toEqual([
    ['a', 'b=c'],
    ['a', ''],
  ])
})

test.each(['topic', '=tides'])('%s is refused as no pair', (pair) => {
  expect(() => readPair(pair)).toThrow(`Write "${pair}" as NAME=VALUE.`)
})
