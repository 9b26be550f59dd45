import fc from 'fast-check'
import { expect, test } from 'vitest'
import { planFetch } from './slots.ts'

const seeded = { seed: 1, numRuns: 500 }

const loads = fc
  .record({ slots: fc.integer({ min: 1, max: 24 }), workspaces: fc.integer({ min: 1, max: 4 }) })
  .chain(({ slots, workspaces }) => {
    const turn = fc.record({
      workspaceId: fc.nat(workspaces - 1).map(String),
      lane: fc.constantFrom('interactive', 'background'),
    })
    return fc
      .array(turn, { maxLength: slots, size: 'max' })
      .map((running) => ({ slots, workspaces, running }))
  })
const passes = fc.constantFrom('fair', 'spare')

test('no fetch is empty or larger than the free slots', () => {
  const property = fc.property(loads, passes, (load, pass) => {
    const fetch = planFetch(load, pass)
    if (!fetch) return
    expect(fetch.limit).toBeGreaterThan(0)
    expect(fetch.limit).toBeLessThanOrEqual(load.slots - load.running.length)
  })
  fc.assert(property, seeded)
})

test('a fair fetch serves every workspace that is under its share, and takes none past it', () => {
  const property = fc.property(loads, (load) => {
    const fetch = planFetch(load, 'fair')
    expect(fetch === undefined).toBe(load.running.length === load.slots)
    const share = Math.ceil(load.slots / load.workspaces)
    for (let id = 0; fetch && id < load.workspaces; id++) {
      const count = load.running.filter(({ workspaceId }) => workspaceId === String(id)).length
      expect(fetch.skipWorkspaces.includes(String(id))).toBe(count >= share)
      if (count < share) expect(count + fetch.limit).toBeLessThanOrEqual(share)
    }
  })
  fc.assert(property, seeded)
})

test('a spare fetch never takes the last slot', () => {
  const property = fc.property(loads, (load) => {
    const fetch = planFetch(load, 'spare')
    if (fetch) expect(load.running.length + fetch.limit).toBeLessThan(load.slots)
  })
  fc.assert(property, seeded)
})

test('background turns never fill a process that has several slots', () => {
  const property = fc.property(loads, passes, (load, pass) => {
    const fetch = planFetch(load, pass)
    if (!fetch || fetch.interactiveOnly || load.slots === 1) return
    const background = load.running.filter(({ lane }) => lane === 'background').length
    expect(background + fetch.limit).toBeLessThan(load.slots)
  })
  fc.assert(property, seeded)
})
