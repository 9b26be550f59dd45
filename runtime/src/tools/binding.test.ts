import type { Principal, ToolDefinition } from '@turnkeep/contracts'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { bind, visibleSchema, withoutBound } from './binding.ts'

const tool: ToolDefinition = {
  name: 'lookup',
  description: '',
  effect: 'read',
  input: { properties: { order: {}, customer: {} }, required: ['order', 'customer'] },
  bind: { customer: 'principal.user', key: 'action.id' },
}
const principal: Principal = { kind: 'person', issuer: 'shop', user: 'ann', personId: 'p', role: 'user' }
const known = { principal, conversationId: 'c', actionId: 'a', approver: null, workspace: 'w', agent: 'g' }

test('a bound argument has the verified value, whatever the model wrote', () => {
  const given = fc.dictionary(fc.constantFrom('customer', 'key', 'order', '__proto__'), fc.string())
  const property = fc.property(given, (input) => {
    const free = withoutBound(tool, input)
    expect(bind(tool, input, known, 'start')).toEqual({ ...free, customer: 'ann', key: 'a' })
    expect(bind(tool, input, known, 'request')).toEqual({ ...free, customer: 'ann' })
  })
  fc.assert(property, { seed: 3 })
})

test('a service cannot stand in for a person', () => {
  const service: Principal = { kind: 'service', name: 'ann', role: 'app' }
  expect(bind(tool, { customer: 'ann' }, { ...known, principal: service }, 'request')).toBeUndefined()
})

test('the model is not shown a bound argument', () => {
  expect(visibleSchema(tool)).toEqual({ type: 'object', properties: { order: {} }, required: ['order'] })
})
