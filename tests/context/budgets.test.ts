import { Config, check } from '@turnkeep/contracts'
import { expect, onTestFinished, test } from 'vitest'
import { configFor } from '../rig/config.ts'
import { hasPostgres, newPostgres, onBothDatabases } from '../rig/databases.ts'
import { startInProcess, useNode } from '../rig/in-process.ts'
import { type ModelCall, startModelServer } from '../rig/model-server.ts'
import { until } from '../rig/until.ts'

/** Answers as a model would that uses all the output it may, up to `wanted`. */
const spending =
  (wanted: number, tally = { tokens: 0 }) =>
  (call: ModelCall) => {
    const usage = { prompt_tokens: 10, completion_tokens: Math.min(wanted, call.raw.max_tokens ?? wanted) }
    tally.tokens += usage.prompt_tokens + usage.completion_tokens
    call.send({ choices: [{ index: 0, delta: { content: 'ok' }, finish_reason: 'stop' }], usage })
    call.response.end()
  }

const prices = { models: { 'test-model': { price: { input: 1000, output: 2000 } } } }

onBothDatabases('a budget', (kind) => {
  const rig = useNode(kind, {
    provider: { ...prices, retries: 1 },
    agents: {
      helper: {},
      daily: { maxOutputTokens: 8000, budget: { tokensPerDay: 1000 } },
      thrifty: { maxOutputTokens: 8000, budget: { costPerDay: 1 } },
      brief: { budget: { tokensPerTurn: 400 } },
      careful: { maxOutputTokens: 500, budget: { tokensPerDay: 100_000 } },
      tight: { maxOutputTokens: 8000, budget: { tokensPerDay: 3000 } },
      modest: { budget: { tokensPerDay: 2000 } },
      north: { maxOutputTokens: 8000, workspace: 'team' },
      south: { maxOutputTokens: 8000, workspace: 'team' },
    },
    workspaces: { team: { budget: { tokensPerDay: 2000 }, personBudget: { tokensPerDay: 700 } } },
  })
  const callsOf = async (turnId: string) => (await rig.api.ok('GET', `/turns/${turnId}/calls`)).items
  const alertsOn = async (scope: string) =>
    (await rig.api.ok('GET', '/alerts')).items.filter(({ target }: { target: string }) =>
      target.startsWith(scope),
    )

  test('records each call with its cost, and one that was turned away as free', async () => {
    rig.model.script('again', (call) =>
      rig.model.callsWith('again').length === 1 ? call.refuse(503) : call.reply(),
    )
    const turn = await rig.api.ask('again')
    expect(await callsOf(turn.id)).toMatchObject([
      { status: 'reported', model: 'local/test-model', inputTokens: 11, outputTokens: 7, cost: 0.025 },
      { status: 'estimated', inputTokens: 0, outputTokens: 0, cost: 0 },
    ])
    expect(rig.model.callsWith('again')[0]?.raw.max_tokens).toBeUndefined()
    expect((await rig.api.ok('GET', '/usage')).items).toMatchObject([
      { agent: 'helper', calls: 2, outputTokens: 7, cost: 0.025 },
    ])
  })

  test('estimates a call whose provider reports a negative count', async () => {
    rig.model.script('minus', (call) => {
      call.say('Fine')
      call.send({ choices: [{ index: 0, delta: {}, finish_reason: 'stop' }] })
      call.send({ choices: [], usage: { prompt_tokens: -1, completion_tokens: 7 } })
      call.response.end('data: [DONE]\n\n')
    })
    const turn = await rig.api.ask('minus')
    expect([turn.reply, await callsOf(turn.id)]).toMatchObject(['Fine', [{ status: 'estimated' }]])
  })

  test('for a day fails turns at its cap with no call, and tells operators once', async () => {
    const tally = { tokens: 0 }
    rig.model.script('spend', spending(400, tally))
    const turns = []
    for (let count = 0; count < 4; count++) turns.push(await rig.api.ask('spend', { agent: 'daily' }))
    expect(turns.map(({ error }) => error?.code)).toEqual([
      undefined,
      undefined,
      undefined,
      'budget_exceeded',
    ])
    expect([rig.model.callsWith('spend').length, tally.tokens <= 1000]).toEqual([3, true])

    const [alert, ...others] = await alertsOn('agent:daily')
    await rig.api.ok('POST', `/alerts/${alert.id}/close`)
    await rig.api.ask('spend', { agent: 'daily' })
    expect([others, await alertsOn('agent:daily')]).toEqual([[], []])
  })

  test('in money limits the output that a request may ask for', async () => {
    rig.model.script('splurge', spending(1_000_000))
    const [call] = await callsOf((await rig.api.ask('splurge', { agent: 'thrifty' })).id)
    expect([call.cost > 0.9, call.cost <= 1]).toEqual([true, true])
    expect((await rig.api.ask('splurge', { agent: 'thrifty' })).error.code).toBe('budget_exceeded')
  })

  test('for a turn ends that turn and not the next', async () => {
    rig.model.script('loop', (call) => call.callTools(['nothing', { n: call.body.messages.length }]))
    expect((await rig.api.ask('loop', { agent: 'brief', thread: 't' })).error).toEqual({
      code: 'budget_exceeded',
      detail: 'The budget for one turn is used up.',
    })
    expect((await rig.api.ask('fine', { agent: 'brief' })).reply).toBe('re: fine')
  })

  test('for a person and for a workspace holds across agents', async () => {
    rig.model.script('team', spending(1_000_000))
    const detailOf = async (agent: string, user?: string) =>
      (await rig.api.ask('team', { agent, user })).error?.detail
    expect([await detailOf('north', 'ann'), await detailOf('south', 'ann')]).toEqual([
      undefined,
      'Your budget for today is used up.',
    ])
    expect([await detailOf('south', 'bob'), await detailOf('north')]).toEqual([undefined, undefined])
    expect(await detailOf('south', 'cy')).toBe('This workspace’s budget for today is used up.')
  })

  test('that one slow call has reserved keeps other turns waiting, and alerts nobody', async () => {
    const held = rig.model.hold('slow')
    await rig.api.send('slow', { agent: 'tight' })
    const slow = await held.next()
    const other = await rig.api.send('other', { agent: 'tight' })
    expect((await rig.api.ok('GET', `/turns/${other.turnId}?wait=6`)).status).toBe('running')
    slow.reply()
    expect([(await rig.api.settled(other)).reply, await alertsOn('agent:tight')]).toEqual(['re: other', []])
  })

  test('that is small outlasts a cancelled call', async () => {
    const held = rig.model.hold('stop me')
    const { turnId } = await rig.api.send('stop me', { agent: 'modest' })
    expect((await held.next()).raw.max_tokens).toBe(500)
    await rig.api.ok('POST', `/turns/${turnId}/cancel`)
    expect((await rig.api.ask('still there?', { agent: 'modest' })).reply).toBe('re: still there?')
  })

  test('counts a call that was cancelled before its first word as its input alone', async () => {
    const held = rig.model.hold('unseen')
    const { turnId } = await rig.api.send('unseen', { agent: 'careful' })
    await held.next()
    expect(await callsOf(turnId)).toMatchObject([{ status: 'reserved', outputTokens: 500 }])
    await rig.api.ok('POST', `/turns/${turnId}/cancel`)
    await until('it is booked', async () => (await callsOf(turnId))[0].status !== 'reserved')
    const [{ status, inputTokens, outputTokens }] = await callsOf(turnId)
    expect([status, inputTokens > 0, outputTokens]).toEqual(['estimated', true, 0])
  })
})

test.skipIf(!hasPostgres)(
  'a budget holds across concurrent turns on two nodes, and counts what was spent before it was set',
  async () => {
    const [model, database] = [await startModelServer(), await newPostgres()]
    const tally = { tokens: 0 }
    model.script('rush', spending(300, tally))
    const uncapped = await startInProcess(database, configFor(model))
    await uncapped.api.ask('rush')
    await uncapped.stop()

    const config = configFor(model, {
      agents: { helper: { maxOutputTokens: 300, budget: { tokensPerDay: 2000 } } },
      runtime: { slots: 8 },
    })
    const nodes = [await startInProcess(database, config), await startInProcess(database, config)]
    onTestFinished(() => Promise.all(nodes.map(({ stop }) => stop())).then(model.close))
    const turns = await Promise.all(
      Array.from({ length: 24 }, (_, index) => nodes[index % 2]?.api.ask('rush')),
    )
    expect([tally.tokens > 1800, tally.tokens <= 2000]).toEqual([true, true])
    expect(turns.filter(({ error }) => error?.code === 'budget_exceeded')).toHaveLength(
      24 - (model.calls.length - 1),
    )
    expect((await nodes[0]?.api.ok('GET', '/alerts'))?.items).toHaveLength(1)
  },
)

test('a cap on cost with no price, and a budget for no workspace, are config mistakes', () => {
  const config = configFor(
    { baseUrl: 'http://127.0.0.1:1/v1' },
    { agents: { a: { budget: { costPerDay: 5 } } }, workspaces: { defualt: {} } },
  )
  expect(check(Config, config)).toMatchObject({
    mistakes: [
      { message: expect.stringContaining('needs a price') },
      { message: expect.stringContaining('"default"') },
    ],
  })
})
