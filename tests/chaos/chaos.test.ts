import { describe, expect, test } from 'vitest'
import { hasPostgres, scratchFolder } from '../rig/databases.ts'
import { runChaos } from './chaos.ts'

describe.runIf(hasPostgres)('a short chaos run', { timeout: 600_000 }, () => {
  test('meets every kind of fault and breaks no promise', async () => {
    const { seen, violations } = await runChaos({
      seed: 3,
      messages: 400,
      faults: 8,
      folder: scratchFolder(),
    })
    expect(violations).toEqual([])
    expect(seen.kinds.size).toBeGreaterThanOrEqual(400)
    expect(new Set(seen.acts.map(({ what }) => what))).toEqual(new Set(['approved', 'pay', 'refund']))
  })

  test('fails on a build without the dedupe', async () => {
    const options = { seed: 1, messages: 1, faults: 0, folder: scratchFolder() }
    const { violations } = await runChaos({ ...options, breakage: 'dedupe' })
    expect(violations.map(({ rule }) => rule)).toContain('twice')
  })
})
