import { expect, test } from 'vitest'
import { portableSchema } from './tool-schema.ts'

test('a schema whose references double at each of 40 levels is still offered', () => {
  const levels = Array.from({ length: 40 }, (_, level) => [
    level,
    { allOf: Array(2).fill({ $ref: `#/$defs/${level + 1}` }) },
  ])
  const schema = {
    properties: { id: { type: 'string' } },
    $ref: '#/$defs/0',
    $defs: Object.fromEntries(levels),
  }
  expect(portableSchema(schema).properties).toEqual({ id: { type: 'string' } })
})
