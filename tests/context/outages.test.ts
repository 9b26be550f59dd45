import { describe, expect, test } from 'vitest'
import { createBreakers } from '../../runtime/src/models/breakers.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { until } from '../rig/until.ts'

describe('when a model fails', () => {
  const withFallback = (name: string) => ({ model: `local/${name}`, fallbacks: ['local/spare'] })
  const rig = useNode(eitherDatabase, {
    agents: {
      helper: {},
      down: withFallback('down'),
      picky: withFallback('picky'),
      locked: withFallback('locked'),
    },
    provider: { retries: 1 },
    runtime: { slots: 1 },
  })
  const modelsAsked = (text: string) => rig.model.callsWith(text).map(({ body }) => body.model)

  test('a fallback answers, and after three outages is asked first', async () => {
    rig.model.script('outage', (call) => (call.body.model === 'down' ? call.refuse(503) : call.reply()))
    for (let count = 0; count < 4; count++)
      expect((await rig.api.ask('outage', { agent: 'down' })).reply).toBe('re: outage')
    expect(modelsAsked('outage')).toEqual(['down', 'spare', 'down', 'spare', 'down', 'spare', 'spare'])
  })

  test('a malformed request is not repeated or passed on, and marks nothing as down', async () => {
    rig.model.script('odd', (call) => call.refuse(400))
    for (let count = 0; count < 4; count++)
      expect((await rig.api.ask('odd', { agent: 'picky' })).error.code).toBe('model_rejected')
    expect(modelsAsked('odd')).toEqual(Array(4).fill('picky'))
  })

  test('the round is repeated for a fallback’s passing failure, though the first model’s key is refused', async () => {
    rig.model.script('key', (call) => {
      if (call.body.model === 'locked') call.refuse(401)
      else if (modelsAsked('key').length === 2) call.refuse(503)
      else call.reply()
    })
    expect((await rig.api.ask('key', { agent: 'locked' })).reply).toBe('re: key')
  })

  test('a long Retry-After parks the turn, which frees its slot and goes on when the pause is over', async () => {
    const times: number[] = []
    rig.model.script('later', (call) =>
      times.push(Date.now()) === 1 ? call.refuse(429, {}, { 'retry-after': '10.1' }) : call.reply(),
    )
    const receipt = await rig.api.send('later')
    await until('it has parked', async () => (await rig.api.turn(receipt)).waitingFor === 'model')
    expect((await rig.api.ask('meanwhile')).reply).toBe('re: meanwhile')
    expect(await rig.api.settled(receipt)).toMatchObject({ reply: 're: later', attempt: 2 })
    expect((times[1] ?? 0) - (times[0] ?? 0)).toBeGreaterThanOrEqual(10_100)
  })
})

test('an open breaker lets one call through after its pause, and closes when that succeeds', () => {
  let now = 0
  const breakers = createBreakers(() => now)
  for (let count = 0; count < 3; count++) breakers.failed('m')
  expect(breakers.shouldSkip('m')).toBe(true)
  now = 30_000
  expect([breakers.shouldSkip('m'), breakers.shouldSkip('m')]).toEqual([false, true])
  breakers.succeeded('m')
  expect(breakers.shouldSkip('m')).toBe(false)
})
