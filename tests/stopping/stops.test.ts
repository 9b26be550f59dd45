import { randomUUID } from 'node:crypto'
import { describe, expect, test } from 'vitest'
import { change, keyOf, read, task } from '../board/work.ts'
import { hasPostgres } from '../rig/databases.ts'
import { holdOpen } from '../rig/locks.ts'
import type { ModelCall } from '../rig/model-server.ts'
import { ended, plan } from '../rig/plans.ts'
import { until } from '../rig/until.ts'
import { useScene } from './scene.ts'

describe.skipIf(!hasPostgres)('stopping', () => {
  const { scene, withoutJobs, quiet, background, say, notices } = useScene()

  const kindsOf = async (turn: { conversationId: string }) => (await background(turn)).map(({ kind }) => kind)
  const countCalls = async () => (await scene.sql('select from turnkeep.calls')).length

  /** The model answers these calls with a payment, and their turns end although no job runs. Nothing may start. */
  async function expectNothingStarts(calls: ModelCall[], alsoOpen = 0) {
    const [order, before] = [randomUUID(), await countCalls()]
    for (const call of calls) call.callTools(['pay', { order }])
    await until('their turns have ended', async () => {
      return (await scene.sql('select from turnkeep.turns where ended_at is null')).length === alsoOpen
    })
    expect(scene.service.requestsFor(order)).toEqual([])
    return async () => {
      await quiet()
      expect(await countCalls()).toBe(before)
    }
  }

  function holdTasks() {
    const held: ModelCall[] = []
    scene.model.otherwise((call) => (keyOf(call) ? held.push(call) : call.reply()))
    return () => until('a task is asked', () => held.shift())
  }

  test.each(['/stop', '/new'])(
    'after %s, none of eight background children starts anything',
    async (command) => {
      const texts = Array.from({ length: 8 }, (_, index) => `part ${index} for ${command}`)
      const held = texts.map((text) => scene.model.hold(text))
      const turn = await scene.api.ask(
        plan(
          scene.model,
          texts.map((text) => ['delegate', { task: text, wait: false }]),
        ),
      )
      const calls = await Promise.all(held.map(({ next }) => next()))
      expect(await kindsOf(turn)).toEqual(Array(8).fill('child'))

      const noLaterCall = await withoutJobs(async () => {
        expect(await say(command, turn)).toContain('8 delegated tasks')
        expect(await background(turn)).toEqual([])
        return expectNothingStarts(calls)
      })
      await noLaterCall()
    },
  )

  test('after /stop, a grandchild starts nothing, and a result that was on its way starts no turn', async () => {
    const [deep, quick] = [scene.model.hold('deep'), scene.model.hold('quick')]
    const middle = plan(scene.model, [['delegate', { task: 'deep' }]])
    const turn = await scene.api.ask(
      plan(scene.model, [
        ['delegate', { task: middle, wait: false }],
        ['delegate', { task: 'quick', wait: false }],
      ]),
    )
    const [deepCall, quickCall] = [await deep.next(), await quick.next()]
    const noLaterCall = await withoutJobs(async () => {
      quickCall.reply()
      await until('the result is on its way', async () =>
        (await background(turn)).some(({ description }) => description.includes('on its way')),
      )
      expect(await say('/stop', turn)).toBe('Stopped 2 delegated tasks.')
      return expectNothingStarts([deepCall], 1)
    })
    await noLaterCall()
  })

  test.each([
    [
      'its item is cancelled',
      async (item) =>
        scene.api.request('POST', `/work/${item.id}/close`, {
          version: (await read(scene.api, item)).version,
          cancel: true,
        }),
    ],
    ['it is blocked', (item) => change(scene.api, item, 'a', { status: 'blocked' })],
  ])('a task and its child start nothing once %s', async (name, stop) => {
    const nextTask = holdTasks()
    const child = scene.model.hold(name)
    const item = await scene.api.ok('POST', '/work', { title: 'Pay', tasks: [task('a')] })
    ;(await nextTask()).callTools(['delegate', { task: name }])
    const call = await child.next()
    const noLaterCall = await withoutJobs(async () => {
      expect((await stop(item)).status).toBe(200)
      return expectNothingStarts([call], 1)
    })
    await noLaterCall()
  })

  test('a stop that commits between a step’s input and its model call keeps that call from starting', async () => {
    // Recall reads the search indexes after the input is taken, and before the call is reserved.
    const parent = scene.model.hold('parent')
    const turn = await scene.api.send('parent')
    const parentCall = await parent.next()
    const recall = await holdOpen(scene.url, 'lock table turnkeep.shelves')
    parentCall.callTools(['delegate', { task: 'never asked' }])
    await recall.waitedFor()
    const calls = await countCalls()
    await withoutJobs(async () => {
      await scene.api.ok('POST', `/turns/${turn.turnId}/cancel`)
      await recall.commit()
      await expectNothingStarts([])
    })
    expect(await countCalls()).toBe(calls)
  })

  test('cancelling a turn cancels the queued turn for its child’s result', async () => {
    const held = scene.model.hold('stays open')
    const turn = await scene.api.send('stays open')
    ;(await held.next()).callTools(['delegate', { task: 'soon done', wait: false }])
    await held.next()
    await until('the result is queued', async () => (await kindsOf(turn)).includes('turn'))
    await scene.api.ok('POST', `/turns/${turn.turnId}/cancel`)
    await (await expectNothingStarts([]))()
  })

  /** One message that leaves a signal, a follow-up, a schedule, and a running task with another behind it. */
  async function setAllGoing(api = scene.api, to = {}) {
    const nextTask = holdTasks()
    const turn = await api.ask(
      plan(scene.model, [
        ['board_signal', { when: '1h', note: 'Look\nagain.' }],
        ['follow_up', { when: '2h', note: 'Remind them.' }],
        ['schedule_create', { every: '1d', prompt: 'Report.' }],
        ['board_create', { title: 'Pay', tasks: [task('a'), task('b', { dependsOn: ['a'] })] }],
      ]),
      to,
    )
    return {
      turn,
      call: await nextTask(),
      item: { id: (await background(turn)).find(({ kind }) => kind === 'task').targetId },
    }
  }

  async function bringTimersForward() {
    await scene.sql(
      `update turnkeep_queue.job set start_after = now() where data->>'name' in ('signal', 'sequel')`,
    )
  }

  test('/status and the API list all that a conversation has set going', async () => {
    const { turn } = await setAllGoing()
    const items = await background(turn)
    expect(
      items.map(({ kind, description, rootId, dueAt }) => [kind, description, rootId, dueAt !== null]),
    ).toEqual([
      ['follow-up', 'Remind them.', turn.id, true],
      ['schedule', 'Report.', turn.id, true],
      ['signal', 'Look again.', turn.id, true],
      ['task', 'a', turn.id, false],
      ['task', 'b', turn.id, false],
    ])
    const status = await say('/status', turn)
    expect(status).toContain('In the background: 1 follow-up, 1 schedule, 1 signal and 2 board tasks.')
    for (const { id } of items) expect(status).toContain(`\`${id}\``)
    await say('/stop all', turn)
    await quiet()
  })

  test.each(['/stop', '/new'])(
    '%s stops signals, follow-ups and tasks, and says that a schedule goes on',
    async (command) => {
      const { turn, call, item } = await setAllGoing()
      const noLaterCall = await withoutJobs(async () => {
        const reply = await say(command, turn)
        expect(reply).toContain('1 follow-up, 1 signal and 2 board tasks.')
        expect(reply).toMatch(/Still going on: 1 schedule\..*`\/stop all`/s)
        return expectNothingStarts([call])
      })
      await bringTimersForward()
      await noLaterCall()
      expect((await read(scene.api, item)).status).toBe('cancelled')
      expect(await kindsOf(turn)).toEqual(['schedule'])
    },
  )

  test('/stop leaves what an earlier message set going, and says how to stop each or all', async () => {
    const { turn, call } = await setAllGoing()
    await say('Something else.', turn)
    expect(await say('/stop', turn)).toContain(
      'Still going on: 1 follow-up, 1 schedule, 1 signal and 2 board tasks.',
    )

    const [followUp] = await background(turn)
    expect(await say(`/stop ${followUp.id}`, turn)).toBe('Stopped 1 follow-up.')
    expect(await say(`/stop ${followUp.id}`, turn)).toContain('Nothing was stopped')
    const noLaterCall = await withoutJobs(async () => {
      expect(await say('/stop all', turn)).toBe('Stopped 1 schedule, 1 signal and 2 board tasks.')
      return expectNothingStarts([call])
    })
    await bringTimersForward()
    await noLaterCall()
    expect(await notices(turn)).toEqual([
      { code: 'sequel_dropped', text: 'A follow-up was dropped, because it was stopped.' },
    ])
  })

  test('a signal that has fired, but has no turn yet, is stopped too', async () => {
    const item = await scene.api.ok('POST', '/work', { title: 'By hand', tasks: [{ key: 'a', title: 'a' }] })
    const turn = await scene.api.ask('Hello.')
    await scene.api.ok('POST', `/conversations/${turn.conversationId}/signals`, {
      itemId: item.id,
      note: 'Go.',
    })
    const noLaterCall = await withoutJobs(async () => {
      await change(scene.api, item, 'a', { status: 'done' })
      expect(await say('/new', turn)).toBe('Starting afresh. That cancelled 1 signal.')
      return expectNothingStarts([])
    })
    await noLaterCall()
  })

  test('the API stops one item or one root, and only for whoever began it or an operator', async () => {
    const app = await scene.api.as('app')
    const { turn, call, item } = await setAllGoing(app, { user: 'ada' })
    const path = `/conversations/${turn.conversationId}/background/stop`
    const second = (await background(turn)).at(-1)
    expect((await app.ok('POST', path, { only: second.id })).stopped).toEqual([second])
    expect((await read(scene.api, item)).tasks.map(({ status }) => status)).toEqual(['running', 'cancelled'])
    expect((await app.request('POST', path, { only: second.id })).status).toBe(404)
    expect((await app.ok('POST', path, { rootId: randomUUID() })).stopped).toEqual([])

    await scene.api.ok('POST', `/conversations/${turn.conversationId}/signals`, {
      when: '1d',
      note: 'An admin’s.',
    })
    const noLaterCall = await withoutJobs(async () => {
      const { stopped, goingOn } = await app.ok('POST', path, { rootId: turn.id })
      expect([stopped.length, goingOn.map(({ description }) => description)]).toEqual([4, ['An admin’s.']])
      return expectNothingStarts([call])
    })
    await noLaterCall()
    expect((await app.request('POST', path, {})).status).toBe(403)
  })

  test('a child that waits for the board’s lock adds no task after /stop', async () => {
    const item = await scene.api.ok('POST', '/work', { title: 'Shared', tasks: [{ key: 'a', title: 'a' }] })
    const held = scene.model.hold('add tasks')
    const turn = await scene.api.send(plan(scene.model, [['delegate', { task: 'add tasks' }]]))
    const call = await held.next()
    const board = await holdOpen(
      scene.url,
      `select pg_advisory_xact_lock(hashtextextended('turnkeep.board default', 0))`,
    )
    call.callTools(['board_add_tasks', { id: item.id, tasks: [task('late')] }])
    await board.waitedFor()
    await withoutJobs(async () => {
      await scene.api.ok('POST', `/turns/${turn.turnId}/cancel`)
      await board.commit()
      await expectNothingStarts([])
    })
    await ended(scene.api, turn)
    expect((await read(scene.api, item)).tasks).toHaveLength(1)
  })
})
