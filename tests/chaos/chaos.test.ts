import { describe, expect, test } from 'vitest'
import { hasPostgres, scratchFolder } from '../rig/databases.ts'
import { type ChaosOptions, runChaos } from './chaos.ts'
import { faultNames } from './faults.ts'
import { STOPS_IN_A_ROUND } from './stops.ts'

/** The violations of a run with one client, and with no more faults and stops than `options` asks for. */
async function violationsOf(options: Partial<ChaosOptions>) {
  const least = { seed: 1, clients: 1, messages: 1, faults: 0, stops: 0, folder: scratchFolder() }
  return (await runChaos({ ...least, ...options })).violations
}

describe.runIf(hasPostgres)('a short chaos run', { timeout: 600_000 }, () => {
  test('meets every kind of fault and stop, and breaks no promise', async () => {
    const { seen, violations } = await runChaos({
      seed: 3,
      messages: 400,
      faults: faultNames.length,
      stops: STOPS_IN_A_ROUND,
      folder: scratchFolder(),
    })
    expect(violations).toEqual([])

    // Each rule had something to judge.
    expect(seen.messages.size).toBeGreaterThanOrEqual(400)
    expect(new Set(seen.acts.map(({ what }) => what))).toEqual(new Set(['approved', 'pay', 'refund', 'ship']))
    expect(new Set(seen.lines.map(({ way }) => way)).size).toBe(5)
    expect(new Set(seen.sightings.map(({ workspace }) => workspace)).size).toBe(2)
    expect(new Set(seen.prompts.map(({ edition }) => edition))).toEqual(new Set([1, 2]))
    expect(seen.answeredLate).toHaveLength(1)
    for (const { runs } of seen.recurrences) expect(runs.map(({ status }) => status)).toContain('completed')
    for (const { events } of seen.stops)
      expect(events.map(({ what }) => what).join()).toContain('acknowledged,answer')
  })

  test('fails on a build without the dedupe', async () => {
    const violations = await violationsOf({ breakage: 'dedupe', clients: 6 })
    expect(violations.map(({ rule }) => rule)).toContain('twice')
  })

  test('fails on a build whose starts do not look for a stop above their turn', async () => {
    // The later stops of a round are revocations and pauses, which have checks of their own.
    const violations = await violationsOf({ breakage: 'stop', stops: 9 })
    expect(new Set(violations.map(({ rule }) => rule))).toEqual(new Set(['unstopped']))
    const details = violations.map(({ detail }) => detail).join('\n')
    for (const start of ['tool call', 'model call'])
      for (const how of ['/stop', '/new', 'turns.cancel', 'work.close'])
        expect(details).toMatch(new RegExp(`a ${start} .* after ${how}$`, 'm'))
  })

  test('fails on a build whose writes do not depend on the version', async () => {
    const violations = await violationsOf({ breakage: 'fence', faults: 1, only: ['late write'] })
    expect(violations.map(({ rule }) => rule)).toContain('unfenced')
  })

  test('fails on a build whose fence does not compare attempts', async () => {
    const violations = await violationsOf({ breakage: 'attempt', faults: 1, only: ['late write'] })
    expect(violations.map(({ rule }) => rule)).toEqual(['unfenced'])
  })
})
