import { Comparison, NO_MARK, Policy, type Principal, type ToolInput } from '@turnkeep/contracts'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { compare } from './comparison.ts'
import { decide, isGranted } from './policy.ts'

const sender: Principal = { kind: 'service', name: 'shop', role: 'app' }
const asker = { sender, surface: 'api', mark: NO_MARK }
const decision = (policy: object, input: ToolInput = {}, tool = 'refund') =>
  decide(Policy.parse(policy), { ...asker, tool, input })
const when = (conditions: object) => [{ tool: 'refund', when: conditions }]

test.each([
  [{ gt: 100 }, 100, false],
  [{ gte: 100, lt: 101 }, 100, true],
  [{ lte: 100 }, '5', 'unclear'],
  [{ gt: 100 }, undefined, 'unclear'],
  [{ eq: true }, 'true', 'unclear'],
  [{ eq: 'a' }, ['a'], 'unclear'],
  [{ eq: 'a' }, undefined, false],
  [{ eq: null }, 'a', false],
  [{ ne: null }, 'a', true],
  [{ ne: null }, null, false],
  [{ in: [] }, 'a', false],
  [{ notIn: ['prod'] }, 'test', true],
  [{ notIn: ['prod'] }, undefined, 'unclear'],
  [{ notIn: ['prod'] }, null, 'unclear'],
  [{ glob: '*.md' }, 'a.md', true],
  [{ glob: '*' }, 7, 'unclear'],
  [{ exists: false }, null, true],
])('the comparison %j of %j is %s', (comparison, value, match) => {
  expect(compare(value, Comparison.parse(comparison))).toBe(match)
})

test('a path leads into objects and lists, and not into their prototypes', () => {
  const policy = { allow: when({ input: { 'items.0.price': { lt: 100 }, toString: { exists: false } } }) }
  expect(decision(policy, { items: [{ price: 5 }] }).verdict).toBe('allow')
  expect(decision(policy, { items: [{ price: 500 }] }).verdict).toBe('deny')
})

test('an argument that is named like a path does not hide what the path leads to', () => {
  const policy = { allow: ['*'], ask: when({ input: { 'order.amount': { gt: 100 } } }) }
  expect(decision(policy, { 'order.amount': 1, order: { amount: 5000 } }).verdict).toBe('ask')
  expect(decision(policy, { 'order.amount': 1 }).verdict).toBe('ask')
  const denying = { allow: ['*'], deny: when({ input: { 'a.b': 'x' } }) }
  expect(decision(denying, { 'a.b': 'x' }).verdict).toBe('deny')
})

test('a rule holds only for its senders and surfaces', () => {
  const conditions = [
    { sender: 'service:shop' },
    { sender: 'admin' },
    { surface: 'api' },
    { surface: 'team' },
  ]
  const verdicts = conditions.map((each) => decision({ allow: when(each) }).verdict)
  expect(verdicts).toEqual(['allow', 'deny', 'allow', 'deny'])
})

test('the most specific ask gives the terms', () => {
  expect(decision({ ask: ['*', 'refund'] }).rule).toBe('ask[1]')
  expect(decision({ ask: ['refund', { tool: '*', when: { surface: 'api' } }] }).rule).toBe('ask[1]')
})

test('the strictest list that matches decides, and whatever may run is offered', () => {
  const comparison = fc.constantFrom({ gt: 1 }, { eq: 1 }, { ne: 'a' }, { glob: 'a*' }, { exists: true })
  const rule = fc.record(
    {
      tool: fc.constantFrom('refund', 're*', '*', 'other'),
      when: fc.record({ input: fc.record({ x: comparison }) }),
    },
    { requiredKeys: ['tool'] },
  )
  const rules = fc.array(rule, { maxLength: 2 })
  const inputs = fc.constantFrom<ToolInput>({}, { x: 1 }, { x: 2 }, { x: 'a' }, { x: null }, { x: [1] })
  const property = fc.property(
    fc.record({ allow: rules, ask: rules, deny: rules }),
    inputs,
    (policy, input) => {
      const isDenied = decision({ allow: ['*'], deny: policy.deny }, input).verdict === 'deny'
      const isAsked = decision({ ask: policy.ask }, input).verdict === 'ask'
      const otherwise = isAsked ? 'ask' : decision({ allow: policy.allow }, input).verdict
      const { verdict } = decision(policy, input)
      expect(verdict).toBe(isDenied ? 'deny' : otherwise)
      if (verdict !== 'deny') expect(isGranted(Policy.parse(policy), { name: 'refund' }, asker)).toBe(true)
    },
  )
  fc.assert(property, { seed: 3, numRuns: 300 })
})
