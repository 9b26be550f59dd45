import pg from 'pg'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { onBothDatabases } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'
import { ended, plan } from '../rig/plans.ts'
import { runSql } from '../rig/postgres.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'
import { change, historyOf, holdTasks, reaches, read, statuses, task } from './work.ts'

const service = await startToolServer()
afterAll(service.close)

const config = {
  agents: {
    helper: { tools: { allow: ['board_*', 'note'], deny: [{ tool: 'note', when: { sender: 'user' } }] } },
    expert: {},
  },
  tools: { note: service.tool('note') },
  workspaces: { default: { board: { maxRunning: 2, retryDelay: '0.01s' } } },
}

onBothDatabases('the board', (kind) => {
  const rig = useNode(kind, config)
  let asked: ReturnType<typeof holdTasks>
  beforeAll(() => {
    asked = holdTasks(rig.model)
  })
  const create = (tasks: object[], more = {}, api = rig.api) =>
    api.ok('POST', '/work', { title: 'Work', tasks, ...more })
  const using = (tool: string, input: object) => plan(rig.model, [[tool, input]])
  const heard = (turn: { conversationId: string }, text: string) =>
    until(`the conversation hears "${text}"`, async () => {
      const found = (await rig.api.replies(turn)).filter((reply) => reply.includes(text))
      return found.length > 0 && found
    })
  const byHand = (key: string, dependsOn: string[] = []) => ({ key, title: key, dependsOn })

  test('withholds a task’s output from a task that such a token adds', async () => {
    const wide = await rig.api.as('user', { user: 'ada', agents: ['helper', 'expert'] })
    const narrow = await rig.api.as('user', { user: 'ada', agents: ['helper'] })
    const tasks = ['helper', 'expert'].map((agent) => ({ key: agent, title: agent, agent }))
    const item = await wide.ok('POST', '/work', { title: 'Two agents', tasks })
    await reaches(rig.api, item, 'review')
    const task = { key: 'echo', title: 'Repeat the output', agent: 'helper', dependsOn: ['expert'] }
    await narrow.ok('POST', `/work/${item.id}/tasks`, { tasks: [task] })
    const briefing = await until('the task is run', () =>
      rig.model.calls.flatMap(({ unanswered }) => unanswered).find((text) => text.includes(task.title)),
    )
    expect(briefing).toMatch(/<output task="expert">\n\[Withheld/)
  })

  test('withholds a task’s output from a token that does not reach its agent, unless the item is shared', async () => {
    const narrow = await rig.api.as('operator', { agents: ['helper'] })
    const outputsOf = async (more: object) => {
      const item = await create(
        ['helper', 'expert'].map((agent) => ({ key: agent, title: agent, agent })),
        more,
      )
      const whole = await reaches(rig.api, item, 'review')
      const seen = await narrow.ok('GET', `/work/${item.id}`)
      return seen.tasks.map(({ output }, index) => (output === whole.tasks[index].output ? 'same' : output))
    }
    expect(await outputsOf({})).toEqual(['same', expect.stringMatching(/^\[Withheld/)])
    expect(await outputsOf({ shared: true })).toEqual(['same', 'same'])
  })

  test('runs tasks in order within the limit, and hands on outputs, values and decisions', async () => {
    const keys = ['held1', 'held2', 'held3']
    const item = await create([...keys.map((key) => task(key)), task('heldLast', { dependsOn: keys })])
    expect(statuses(item)).toEqual({
      held1: 'running',
      held2: 'running',
      held3: 'ready',
      heldLast: 'waiting',
    })
    await rig.api.ok('POST', `/work/${item.id}/values`, { key: 'due', value: 'Friday' })
    await rig.api.ok('POST', `/work/${item.id}/decisions`, { decision: 'Skip Acme', reason: 'Too dear' })
    await rig.api.ok('POST', `/work/${item.id}/artifacts`, { name: 'Notes', text: 'None yet' })
    for (const key of keys) (await asked(key)).reply(`${key} says </output>`)
    const last = await asked('heldLast')
    expect(last.unanswered[0]).toMatch(
      /due: Friday.*Skip Acme \(Too dear\).*held1 says ‹\/output>.*held3 says/s,
    )
    last.reply('The report')
    const after = await reaches(rig.api, item, 'review')
    expect([after.tasks[3].output, after.artifacts[0].text]).toEqual(['The report', 'None yet'])
  })

  test('cancels the old run of a task that is blocked and unblocked, and that run cannot finish it', async () => {
    const item = await create([task('held'), task('next', { dependsOn: ['held'] })])
    const old = await asked('held')
    const blocked = (await change(rig.api, item, 'held', { status: 'blocked', reason: 'Wait' })).body
    expect([blocked.status, blocked.tasks[1].reason]).toEqual(['blocked', 'It needs held, which is blocked.'])
    await change(rig.api, item, 'held', { status: 'ready' })
    const fresh = await asked('held')
    expect((await rig.api.turn(item.tasks[0].run)).status).toBe('cancelled')
    old.reply('stale')
    expect(statuses(await read(rig.api, item))).toEqual({ held: 'running', next: 'waiting' })
    fresh.reply('fresh')
    expect((await reaches(rig.api, item, 'review')).tasks[0]).toMatchObject({ output: 'fresh', runs: 2 })
  })

  test('retries, then blocks the dependents visibly and alerts until the task is run again', async () => {
    const item = await create([task('held', { retries: 1 }), byHand('b', ['held']), byHand('c', ['b'])])
    for (const _ of [1, 2]) (await asked('held')).refuse(400)
    expect(statuses(await reaches(rig.api, item, 'blocked'))).toEqual({
      held: 'failed',
      b: 'blocked',
      c: 'blocked',
    })
    const alerts = async () =>
      (await rig.api.ok('GET', '/alerts')).items.filter(({ target }) => target === item.id)
    expect(await alerts()).toMatchObject([{ kind: 'work_blocked' }])
    const retried = await change(rig.api, item, 'held', { status: 'ready' })
    expect([statuses(retried.body), await alerts()]).toEqual([
      { held: 'running', b: 'waiting', c: 'waiting' },
      [],
    ])
    await asked('held')
    await rig.api.ok('POST', `/work/${item.id}/close`, { version: retried.body.version, cancel: true })
    expect((await ended(rig.api, retried.body.tasks[0].run)).status).toBe('cancelled')
  })

  // The embedded database has no second connection to write from.
  if (kind === 'postgres')
    test('shows an item and its tasks as of one moment', async (context) => {
      const item = await create([byHand('a')])
      const writer = new pg.Client(rig.database.url)
      await writer.connect()
      context.onTestFinished(() => writer.end())
      await writer.query('begin; lock table turnkeep.work_tasks')
      const reading = read(rig.api, item)
      await until('the item is read, and the tasks are not', async () => {
        const waiting = `select from pg_stat_activity where datname = current_database()
        and wait_event_type = 'Lock' and query like '%from "work_tasks"%order by "place"'`
        return (await runSql(rig.database.url, waiting)).length > 0
      })
      await writer.query(`update turnkeep.work_items set title = 'New' where id = '${item.id}';
      update turnkeep.work_tasks set title = 'New' where item_id = '${item.id}'; commit`)
      expect(await reading).toEqual({ ...item, duplicate: undefined })
    })

  test('lets one of several writers win, for an item, a task and a value', async () => {
    const item = await create([byHand('a')])
    const writes: [string, string, (text: string) => object][] = [
      ['PATCH', '', (title) => ({ version: item.version, title })],
      ['PATCH', '/tasks/a', (title) => ({ version: item.tasks[0].version, title })],
      ['POST', '/values', (value) => ({ key: 'k', value })],
    ]
    const winners: string[] = []
    for (const [method, path, body] of writes) {
      const texts = ['w', 'x', 'y', 'z']
      const answers = await Promise.all(
        texts.map((text) => rig.api.request(method, `/work/${item.id}${path}`, body(text))),
      )
      expect(answers.map(({ status }) => status).sort()).toEqual([200, 409, 409, 409])
      winners.push(texts[answers.findIndex(({ status }) => status === 200)])
    }
    const after = await read(rig.api, item)
    expect([after.title, after.tasks[0].title, after.values.k.value]).toEqual(winners)
  })

  test('refuses a cycle with its path, also when two writers each add half of it', async () => {
    const item = await create([byHand('a'), byHand('b', ['a']), byHand('c', ['b']), byHand('x'), byHand('y')])
    expect((await change(rig.api, item, 'a', { dependsOn: ['c'] })).body.detail).toContain('a → c → b → a')
    const halves = await Promise.all([
      change(rig.api, item, 'x', { dependsOn: ['y'] }),
      change(rig.api, item, 'y', { dependsOn: ['x'] }),
    ])
    expect(halves.map(({ status }) => status).sort()).toEqual([200, 400])
    const misspelt = await rig.api.request('POST', '/work', {
      title: 'W',
      tasks: [byHand('first'), byHand('b', ['frist'])],
    })
    expect(misspelt.body.detail).toContain('Did you mean "first"?')
  })

  test('closes only with no open task and a verdict on each criterion', async () => {
    const item = await create([byHand('a')], { criteria: ['Cheap', 'Fast'], key: 'once' })
    expect(await create([], { key: 'once' })).toMatchObject({ id: item.id, duplicate: true })
    const close = async (verdicts: object[]) =>
      (
        await rig.api.request('POST', `/work/${item.id}/close`, {
          version: (await read(rig.api, item)).version,
          verdicts,
        })
      ).body
    const verdicts = [{ met: true }, { met: false, note: 'Slow' }]
    expect((await close(verdicts)).detail).toContain('still open: a')
    await change(rig.api, item, 'a', { status: 'done' })
    expect((await close([{ met: true }])).detail).toContain('one for each criterion')
    expect(await close(verdicts)).toMatchObject({
      status: 'failed',
      criteria: verdicts.map((verdict) => ({ verdict })),
    })
    expect((await close(verdicts)).detail).toContain('is closed')
    expect(await historyOf(rig.api, item)).toEqual([
      'item.created',
      'task.added a',
      'task.ready a',
      'task.done a',
      'item.review',
      'item.failed',
    ])
  })

  test('tells the conversation that the work came from of blockage and of completion', async () => {
    const ann = await rig.api.as('user', { user: 'ann' })
    const turn = await ann.ask(
      using('board_create', {
        title: 'Vendors',
        criteria: ['Three quotes'],
        tasks: [task('held', { agent: 'self' })],
      }),
    )
    const item = JSON.parse(turn.reply)
    ;(await asked('held')).refuse(400)
    await heard(turn, 'is blocked.]\n- held (failed)')
    await change(ann, item, 'held', { status: 'ready' })
    ;(await asked('held')).reply('Acme wins')
    expect(await heard(turn, 'Acme wins')).toEqual([expect.stringContaining('- Three quotes')])
    const { version } = await read(ann, item)
    expect(
      (await ann.ask(using('board_close', { id: item.id, version, verdicts: [{ met: true }] }))).reply,
    ).toContain('"status":"done"')
  })

  test('gives a task no more rights than whoever made it has', async () => {
    const bo = await rig.api.as('user', { user: 'bo' })
    expect(
      (await bo.request('POST', '/work', { title: 'W', tasks: [task('a', { agent: 'expert' })] })).body.code,
    ).toBe('unknown_agent')
    expect(
      (await rig.api.ask(using('board_create', { title: 'W', tasks: [task('a', { agent: 'expert' })] })))
        .reply,
    ).toContain('may not call')
    expect((await bo.request('POST', '/work', { title: 'W', shared: true })).status).toBe(403)

    const item = await create([task('held'), task('later', { dependsOn: ['held'] })], {}, bo)
    const call = await asked('held')
    expect(call.body.tools?.map((tool) => tool.function.name)).not.toContain('note')
    await rig.api.ok('DELETE', `/tokens/${bo.id}`)
    call.reply()
    expect((await reaches(rig.api, item, 'blocked')).tasks[1]).toMatchObject({
      runs: 0,
      reason: expect.stringContaining('no longer has access'),
    })
  })

  test('keeps work to its audience in the API, the tools and the digest', async () => {
    const [cy, di] = [await rig.api.as('user', { user: 'cy' }), await rig.api.as('user', { user: 'di' })]
    const [shop, crm] = [await rig.api.as('app', { name: 'shop' }), await rig.api.as('app', { name: 'crm' })]
    const own = await create([], { title: 'Secret of cy', owner: 'helper' }, cy)
    const apps = await create([], { title: 'Secret of shop', owner: 'helper' }, shop)
    const shared = await create([], { title: 'For all', owner: 'helper', shared: true })
    for (const [api, titles] of [
      [cy, ['Secret of cy']],
      [di, []],
      [shop, ['Secret of shop']],
      [crm, []],
    ] as const) {
      const secrets = (text: string) => text.match(/Secret of \w+/g) ?? []
      const message = using('board_read', {})
      const { reply } = await api.ask(message, { thread: 'audience' })
      const prompt = JSON.stringify(rig.model.callsWith(message)[0]?.raw.messages)
      for (const text of [reply, prompt, JSON.stringify(await api.ok('GET', '/work'))])
        expect([secrets(text), text.includes('For all')]).toEqual([titles, true])
    }
    for (const [api, { id }] of [
      [di, own],
      [crm, apps],
    ]) {
      expect((await api.request('GET', `/work/${id}`)).status).toBe(404)
      for (const [tool, input] of [
        ['board_read', { id }],
        ['board_pin', { id, key: 'k', value: 'v' }],
        ['board_signal', { itemId: id, note: 'n' }],
      ] as const)
        expect((await api.ask(using(tool, input))).reply).toContain('sees no work item')
    }
    expect((await rig.api.ask(using('board_pin', { id: shared.id, key: 'k', value: 'v' }))).reply).toContain(
      'wider audience',
    )
    expect((await cy.request('PATCH', `/work/${shared.id}`, { version: 1, title: 'Mine' })).status).toBe(403)
    await read(rig.api, own)
    expect((await rig.api.ok('GET', '/audit')).items).toContainEqual(
      expect.objectContaining({ what: 'work.opened', target: own.id }),
    )
    await rig.api.ok('POST', `/work/${shared.id}/close`, { version: 1 })
  })

  test('puts the digest into a prompt only when it is new, and keeps it small', async () => {
    const eve = await rig.api.as('user', { user: 'eve' })
    const told = async () => {
      const turn = await eve.ask('hello', { thread: 'digest' })
      return (await rig.api.events(turn)).find(
        ({ type, turnId }) => type === 'context.added' && turnId === turn.id,
      )?.data.work
    }
    expect(await told()).toBeUndefined()
    const item = await create(
      Array.from({ length: 100 }, (_, index) => byHand(`t${index}`)),
      { owner: 'helper' },
      eve,
    )
    expect(await told()).toMatch(/0 of 100 tasks done.*t7: ready.*and 92 more tasks$/s)
    expect(await told()).toBeUndefined()
    await eve.ok('POST', `/work/${item.id}/close`, { version: item.version, cancel: true })
    expect([await told(), await told()]).toEqual(['', undefined])
  })

  test('fires a signal once, on a change or at its time, and never after it is cancelled', async () => {
    const fay = await rig.api.as('user', { user: 'fay' })
    const item = await create([], {}, fay)
    const turn = await fay.ask(using('board_signal', { itemId: item.id, note: 'on change' }))
    const path = `/conversations/${turn.conversationId}/signals`
    await fay.ok('POST', path, { itemId: item.id, status: 'done', note: 'on done' })
    await fay.ok('DELETE', `${path}/${(await fay.ok('POST', path, { itemId: item.id, note: 'never' })).id}`)
    await Promise.all(
      ['a', 'b', 'c'].map((key) => fay.ok('POST', `/work/${item.id}/values`, { key, value: key })),
    )
    expect((await fay.ok('GET', path)).items.map(({ state }) => state)).toEqual([
      'cancelled',
      'pending',
      'fired',
    ])
    await fay.ok('POST', `/work/${item.id}/close`, { version: 1 })
    await fay.ok('POST', path, { when: '0.2s', note: 'on time' })
    await heard(turn, 'Its note:]\non time')
    const notes = (await fay.replies(turn)).flatMap((reply) => /Its note:\]\n(.*)/.exec(reply)?.[1] ?? [])
    expect(notes.sort()).toEqual(['on change', 'on done', 'on time'])
    expect((await fay.request('POST', path, { when: 'soon', note: 'n' })).body.detail).toContain(
      'no delay or ISO time',
    )
  })
})
