import { describe, expect, test } from 'vitest'
import { change, keyOf, reaches, task } from '../board/work.ts'
import { hasPostgres } from '../rig/databases.ts'
import type { ModelCall } from '../rig/model-server.ts'
import { plan } from '../rig/plans.ts'
import { until } from '../rig/until.ts'
import { tools, useScene } from './scene.ts'

const steps = Object.fromEntries([1, 2, 3, 4, 5, 6].map((n) => [`s${n}`, { prompt: `Step ${n}.` }]))

describe.skipIf(!hasPostgres)('a root', () => {
  const { scene, quiet, notices, say } = useScene({
    agents: {
      helper: { tools },
      few: { tools, budget: { turnsPerRoot: 4 }, delegation: { agents: ['other'] } },
      other: { tools, delegation: { agents: ['few'] } },
      capped: { tools: { allow: ['board_signal'] }, budget: { tokensPerTurn: 20_000 } },
    },
    workflows: { long: { agent: 'few', steps } },
  })

  let serial = 0
  /** In each turn, the model makes these calls and then replies. Gives the turns that ran, and the first. */
  async function runAway(
    agent: string,
    callsOf: (call: ModelCall) => [string, object][],
    finish = (_: ModelCall) => {},
  ) {
    await quiet()
    const [{ now }] = await scene.sql('select now()::text')
    scene.model.otherwise((call) => {
      finish(call)
      const isDone = call.body.messages.at(-1)?.role === 'tool' || call.unanswered[0]?.startsWith('part ')
      if (isDone) call.reply('Done.')
      else call.callTools(...callsOf(call))
    })
    const first = await scene.api.ask(`Begin ${++serial}.`, { agent })
    await quiet()
    scene.model.otherwise()
    return { first, turns: await scene.sql('select error from turnkeep.turns where created_at >= $1', now) }
  }

  const many = (count: number, make: (index: number) => [string, object]) =>
    Array.from({ length: count }, (_, index) => make(index))

  async function expectToldOnce(first: { conversationId: string }, limit: number) {
    expect((await notices(first)).filter(({ code }) => code === 'turn_limit')).toEqual([
      { code: 'turn_limit', text: expect.stringContaining(`limit of ${limit} turns`) },
    ])
    const { items } = await scene.api.ok('GET', '/alerts')
    expect(items.filter(({ target }) => target === first.conversationId)).toMatchObject([
      { kind: 'turn_limit' },
    ])
  }

  test('with no budget, turns that each delegate 16 times end at 100, and the sender and operators hear', async () => {
    const { first, turns } = await runAway('helper', () =>
      many(16, (index) => ['delegate', { task: `part ${index}`, wait: false }]),
    )
    expect(turns).toHaveLength(100)
    await expectToldOnce(first, 100)
    expect(await say('Go on.', first)).toContain('Go on.')
  })

  test.each<[string, (call: ModelCall) => [string, object][]]>([
    ['follow-ups', () => [['follow_up', { when: '0.01s', note: 'Again.' }]]],
    ['signals', () => many(3, (index) => ['board_signal', { when: '0.01s', note: `Again ${index}.` }])],
    [
      'handoffs',
      ({ body }) => [
        ['handoff', { agent: /The agents: (\w+)/.exec(JSON.stringify(body.tools))?.[1], note: 'Yours.' }],
      ],
    ],
    [
      'tasks and board notices',
      (call) =>
        keyOf(call)
          ? [['board_read', {}]]
          : [['board_create', { title: 'More', tasks: [task('a', { agent: 'self' })] }]],
    ],
    [
      'schedules for one time',
      () => [['schedule_create', { at: new Date(Date.now() + 50).toISOString(), prompt: 'Again.' }]],
    ],
  ])('%s count against its turns', async (name, callsOf) => {
    const { first } = await runAway('few', callsOf)
    const turns = await scene.sql(
      `select from turnkeep.turns where $1 in (id::text, mandate #>> '{payer,turnId}')`,
      first.id,
    )
    expect(turns, name).toHaveLength(4)
    await expectToldOnce(first, 4)
  })

  test('turns that each set three signals stay within the first turn’s budget together', async () => {
    const reportUsage = (call: ModelCall) => {
      const send = call.send.bind(call)
      const inputTokens = Math.ceil(JSON.stringify(call.raw).length / 4)
      call.send = (chunk) =>
        send(
          'usage' in chunk
            ? { ...chunk, usage: { prompt_tokens: inputTokens, completion_tokens: 50 } }
            : chunk,
        )
    }
    const { turns } = await runAway(
      'capped',
      () => many(3, (index) => ['board_signal', { when: '0.01s', note: `Again ${index}.` }]),
      reportUsage,
    )
    const [{ tokens }] = await scene.sql(
      `select sum(input_tokens + output_tokens)::int as tokens from turnkeep.calls where agent = 'capped'`,
    )
    expect(tokens).toBeGreaterThan(10_000)
    expect(tokens).toBeLessThanOrEqual(20_000)
    expect(turns.map(({ error }) => error?.code)).toContain('budget_exceeded')
  })

  test('work that people or the config lay out is not caught', async () => {
    const byHand = await scene.api.ok('POST', '/work', {
      title: 'Six',
      tasks: Object.keys(steps).map((key) => task(key, { agent: 'few' })),
    })
    await reaches(scene.api, byHand, 'review')
    const turn = await scene.api.ask(plan(scene.model, [['workflow_start', { workflow: 'long' }]]), {
      agent: 'few',
    })
    await reaches(scene.api, JSON.parse(turn.reply), 'done')
    await quiet()
    expect(await notices(turn)).toEqual([])
  })

  test('a task that the limit kept from starting says so, and runs when a person retries it', async () => {
    const tasks = ['a', 'b', 'c', 'd'].map((key) => task(key, { agent: 'self' }))
    const turn = await scene.api.ask(plan(scene.model, [['board_create', { title: 'Four', tasks }]]), {
      agent: 'few',
    })
    const item = await reaches(scene.api, JSON.parse(turn.reply), 'blocked')
    expect(item.tasks[3]).toMatchObject({
      status: 'failed',
      reason: expect.stringContaining('4 turns today'),
    })
    await change(scene.api, item, 'd', { status: 'ready' })
    await reaches(scene.api, item, 'review')
  })

  test('a task that the agent retries counts against the message that had it retried', async () => {
    const tasks = ['a', 'b', 'c', 'd'].map((key) => task(key, { agent: 'self' }))
    const turn = await scene.api.ask(plan(scene.model, [['board_create', { title: 'Four', tasks }]]), {
      agent: 'few',
    })
    const item = await reaches(scene.api, JSON.parse(turn.reply), 'blocked')
    const retry = { id: item.id, key: 'd', version: item.tasks[3].version, status: 'ready' }
    const next = await scene.api.ask(plan(scene.model, [['board_update_task', retry]]), {
      conversationId: turn.conversationId,
    })
    await quiet()
    const runs = await scene.sql(
      `select status from turnkeep.turns where mandate #>> '{payer,turnId}' = $1`,
      next.id,
    )
    expect(runs).toEqual([{ status: 'completed' }])
  })

  test('has its turns anew on the next day', async () => {
    const tasks = ['a', 'b', 'c'].map((key) => task(key, { agent: 'self' }))
    const turn = await scene.api.ask(
      plan(scene.model, [
        ['board_create', { title: 'Three', tasks }],
        ['follow_up', { when: '1d', note: 'Tomorrow.' }],
      ]),
      { agent: 'few' },
    )
    await quiet()
    await expectToldOnce(turn, 4)
    await scene.sql(`update turnkeep.root_turns set day = day - 1`)
    await scene.sql(`update turnkeep_queue.job set start_after = now() where data->>'name' = 'sequel'`)
    await until('the follow-up is answered', async () =>
      (await scene.api.events(turn)).some(
        ({ type, data }) => type === 'message.assistant' && data.text.endsWith('Tomorrow.'),
      ),
    )
  })
})
