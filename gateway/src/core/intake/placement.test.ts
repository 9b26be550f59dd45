import { expect, test } from 'vitest'
import { place, steering } from './placement.ts'

const ann = { kind: 'service', name: 'ann', role: 'app' }
const as = (principal, more = {}) => ({
  authority: { principal, tokenId: 'first', agents: null, toolLists: [], ...more },
})
const origin = { route: { surface: 'team', address: 'thread 1' }, lane: 'interactive' }
const turn = (fields = {}) => ({
  ...origin,
  ...as(ann),
  mode: 'collect',
  attempt: 0,
  inputBytes: 10,
  ...fields,
})
const arrival = (fields = {}) => ({ ...origin, ...as(ann), mode: 'collect', bytes: 10, ...fields })
const running = turn({ attempt: 1 })

const strangers = Object.entries({
  'another sender': as({ ...ann, name: 'bob' }),
  'the same sender in another role': as({ ...ann, role: 'admin' }),
  'the same sender with another token': as(ann, { tokenId: 'second' }),
  'the same sender with fewer agents': as(ann, { agents: ['helper'] }),
  'the same sender with fewer tools': as(ann, { toolLists: [['lookup']] }),
  'another surface': { route: { ...origin.route, surface: 'api' } },
  'another reply address': { route: { ...origin.route, address: 'thread 2' } },
  'another lane': { lane: 'background' },
  'another mode': { mode: 'followup' },
  'a turn that has been claimed': { attempt: 1 },
})

test.for(strangers)('a message does not join, or steer across, %s', ([, difference]) => {
  expect(place(arrival(), [running, turn()], 100).joins).toBeDefined()
  expect(place(arrival(), [running, turn(difference)], 100).joins).toBeUndefined()
  const own = turn({ mode: 'steer' })
  expect(steering(running, [running, turn({ mode: 'steer', ...difference }), own])).toEqual([own])
})

test('a message never overtakes another to join an earlier turn', () => {
  expect(place(arrival(), [running, turn(), turn({ mode: 'followup' })], 100).joins).toBeUndefined()
})

test('a turn is joined up to its size limit and no further', () => {
  const joins = (limit) => place(arrival(), [turn()], limit).joins !== undefined
  expect([19, 20].map(joins)).toEqual([false, true])
})

test('only its own sender or an operator interrupts a turn, and only once it has started', () => {
  const interrupts = (sender, first) =>
    place(arrival({ mode: 'interrupt', ...as(sender) }), [first], 100).interrupts
  expect(interrupts(ann, running)).toBe(running)
  expect(interrupts({ ...ann, name: 'bob', role: 'operator' }, running)).toBe(running)
  expect(interrupts({ ...ann, name: 'bob' }, running)).toBeUndefined()
  expect(interrupts(ann, turn())).toBeUndefined()
})
