import { Policy, type Tool, ToolRefusal } from '@turnkeep/contracts'
import { Clock, Duration, Effect } from 'effect'
import { expect, test } from 'vitest'
import type { Ending, TurnHost } from '../host.ts'
import { runActions } from './pipeline.ts'

/** Runs one call on a clock that notes each wait and skips it. */
async function call(effect: Tool['effect'], run: (tries: number, cancel: AbortController) => string) {
  const seen = { tries: 0, admissions: 0, waits: [] as number[], status: '' }
  const cancel = new AbortController()
  const tool: Tool = {
    name: 'a',
    description: '',
    input: {},
    effect,
    run: async () => ({ text: run(++seen.tries, cancel) }),
  }
  const policy = Policy.parse({ allow: ['a'] })
  const host = {
    turn: {
      windows: {},
      agent: { tools: policy, contextWindow: 8000 },
      policyNow: () => policy,
      workspaceId: 'default',
      principal: { kind: 'service', name: 'shop', role: 'app' },
      route: {},
      toolLists: [],
    },
    shield: (work: (signal: AbortSignal) => unknown) => work(cancel.signal),
    admit: () =>
      Effect.sync(() => {
        seen.admissions++
        return { approver: null, callbackUrl: null }
      }),
    finish: (_: string, ending: Ending) =>
      Effect.sync(() => {
        seen.status = ending.status
        return 'ended'
      }),
  } as unknown as TurnHost
  const toolSet = { offered: [], instructions: [], secrets: [], find: () => tool, sensitiveOf: () => [] }
  const clock: Clock.Clock = Object.assign(Object.create(Clock.Clock.defaultValue()), {
    sleep: (duration: Duration.Duration) =>
      Effect.sync(() => void seen.waits.push(Duration.toMillis(duration))),
  })
  await runActions(host, toolSet, [
    { id: '1', tool: 'a', arguments: {}, status: 'requested', tries: 0 },
  ]).pipe(Effect.provideService(Clock.Clock, clock), Effect.runPromise)
  return seen
}

function fail(error = new Error('Lost.')): never {
  throw error
}

test('an idempotent tool that keeps breaking is admitted and tried three times, with growing waits', async () => {
  const seen = await call('idempotent', () => fail())
  expect(seen).toEqual({ tries: 3, admissions: 3, waits: [300, 900], status: 'unknown' })
})

test('the tries end with the first result', async () => {
  const seen = await call('read', (tries) => (tries === 1 ? fail() : 'Found.'))
  expect(seen).toEqual({ tries: 2, admissions: 2, waits: [300], status: 'succeeded' })
})

test('a refusal after a broken try leaves the outcome unknown', async () => {
  const seen = await call('idempotent', (tries) => fail(tries === 1 ? undefined : new ToolRefusal('No.')))
  expect(seen).toEqual({ tries: 2, admissions: 2, waits: [300], status: 'unknown' })
})

test('an unsafe tool is tried once', async () => {
  expect(await call('unsafe', () => fail())).toEqual({
    tries: 1,
    admissions: 1,
    waits: [],
    status: 'unknown',
  })
})

test('no try follows a cancel', async () => {
  const seen = await call('read', (_, cancel) => {
    cancel.abort()
    return fail()
  })
  expect(seen).toEqual({ tries: 1, admissions: 1, waits: [], status: 'failed' })
})
