import { expect, test } from 'vitest'
import { run } from '../cli/run.ts'
import { SERVER_TOKEN } from '../rig/api.ts'
import { startCluster } from '../rig/cluster.ts'
import { hasPostgres, onBothDatabases } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { withoutQuoted } from '../rig/model-server.ts'
import { approvalOf, decide, ended, plan } from '../rig/plans.ts'
import { columnsWith, withSql } from '../rig/stored.ts'
import { startTestChat } from '../rig/test-chat.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'

/** In all that she writes, and in her names. It is a word of its own stem, so the index would keep it as it is. */
const M = 'zqxmark'
const personOf = async (api, user: string) => (await api.ok('GET', `/people?user=${user}`)).items[0]
const attachment = (text: string) => ({ name: `${text}.txt`, mediaType: 'text/plain', data: btoa(text) })

onBothDatabases('erasing a person', (kind) => {
  test('leaves their words and names in no column, and everyone else’s conversations working', async (context) => {
    const [tools, chat] = [
      await startToolServer((request) => request.answer(request.body)),
      await startTestChat(),
    ]
    for (const each of [tools, chat]) context.onTestFinished(each.close)
    const { database, model, join } = await startCluster(context, kind, {
      agents: {
        helper: {
          tools: {
            allow: ['memory_*', 'state_set', 'delegate', 'follow_up', 'schedule_create', 'board_*', 'lookup'],
            ask: [{ tool: 'refund', always: true }],
          },
        },
      },
      tools: { lookup: tools.tool('lookup'), refund: tools.tool('refund') },
      surfaces: { chat: chat.config({ operators: { users: [`U${M}`] }, approvals: { dm: true } }) },
    })
    const first = await join()
    let { api } = first
    const minted = { name: `laptop of ${M}`, user: `${M}@example.com`, issuer: 'staff' }
    const her = await api.as('operator', minted)
    const { id } = await personOf(api, minted.user)
    await api.ok('POST', `/people/${id}/identities`, { issuer: 'module:chat', user: `U${M}` })
    // An echo of a quoted thread would put her words into a reply to someone else, where nothing can find them.
    model.otherwise((call) => call.reply(`re: ${withoutQuoted(call.unanswered.at(-1))}`))
    model.summariseWith((call) => call.reply(`They spoke of ${M}.`))

    // Her own conversation.
    const thread = `thread ${M}`
    const own = await her.send(`hello ${M}`, { thread, id: M, context: { M }, attachments: [attachment(M)] })
    await her.settled(own)
    await her.ok('PATCH', `/conversations/${own.conversationId}`, { title: M })
    const busy = plan(
      model,
      [
        ['memory_write', { text: `She likes ${M}.` }],
        ['state_set', { key: M, value: M }],
        ['lookup', { order: M }],
        ['schedule_create', { prompt: M, every: '30d' }],
        ['follow_up', { when: '30d', note: M }],
        ['board_create', { title: M, description: M, criteria: [M], tasks: [{ key: 'a', title: M }] }],
        ['board_signal', { note: M, when: '30d' }],
      ],
      [['delegate', { task: `look into ${M}` }]],
      [['refund', { order: M }]],
    )
    const granting = await her.send(busy, { thread })
    await decide(her, await approvalOf(api, granting), 'approve', { always: true, reason: M })
    expect((await ended(api, granting)).reply).not.toMatch(/Error|Denied/)
    await her.ask('/compact', { thread })
    const waiting = await her.send(plan(model, [['refund', { order: `${M} again` }]]), { thread })
    await approvalOf(api, waiting)

    // What she wrote for others, and their copies of it.
    const replaced = await her.ok('POST', '/agents/helper/memories', { text: `The vault opens to old ${M}.` })
    await her.ok('POST', '/agents/helper/memories', { text: `The vault is behind ${M}.` })
    model.script('where is the vault', (call) => call.reply('I know where.'))
    const bob = { user: 'bob', thread: 'his' }
    const his = await api.send('where is the vault', bob)
    await api.settled(his)
    await her.ok('DELETE', `/agents/helper/memories/${replaced.id}`)
    model.script('search and refund', (call) =>
      call.results.length > 0
        ? call.reply('Tried.')
        : call.callTools(['memory_search', { query: 'vault' }], ['refund', { order: 'his' }]),
    )
    const denied = await api.send('search and refund', bob)
    await decide(her, await approvalOf(api, denied), 'deny', { reason: `no, ${M}` })
    await ended(api, denied)
    const item = await api.ok('POST', '/work', { title: 'Shared work' })
    await her.ok('POST', `/work/${item.id}/decisions`, { decision: M, reason: M })
    await her.ok('POST', `/work/${item.id}/tasks`, { tasks: [{ key: 'hers', title: M }] })

    // A thread that she shares with ada, and one in which she is only quoted.
    const platform = chat.at(api)
    const sender = { id: `U${M}`, name: `Ms "${M}"` }
    const root = await platform.say('ada begins')
    await chat.textsAt(root.address)
    await platform.say(`she adds ${M}`, { sender, thread: root.id })
    await chat.textsAt(root.address, 2)
    const aside = chat.write(`aside ${M}`, { sender, mention: false })
    chat.write('ada agrees', { thread: aside.id, mention: false })
    await platform.say('ada asks', { thread: aside.id })
    await chat.textsAt(aside.address)
    await platform.say('ada goes on', { thread: root.id })
    await chat.textsAt(root.address, 3)

    await first.stop()
    expect(await columnsWith(database, M)).toEqual(
      expect.arrayContaining(
        `actions.input approvals.offer approvals.reason artifacts.data audit.actor audit.detail conversations.pins
         conversations.thread deliveries.address deliveries.recipient envelopes.header events.data grants.input identities.subject items.text
         job.data postings.term schedules.prompt signals.note terms.term tokens.name turns.principal work_changes.record
         work_items.title work_tasks.title`.split(/\s+/),
      ),
    )
    const second = await join()
    api = second.api
    // This process now has both histories in its cache.
    await api.ask('before', bob)
    expect(JSON.stringify(model.callsWith('before')[0].raw)).toContain(M)
    const numbers = async () => (await api.events(his)).map(({ seq, type }) => `${seq} ${type}`)
    const [numbered, ownEvents] = [await numbers(), await api.events(own)]

    const env = { TURNKEEP_URL: api.url, TURNKEEP_TOKEN: SERVER_TOKEN }
    expect((await run(['people', 'erase', id], { env })).code).toBe(2)
    const erased = await run(['people', 'erase', id, '--yes', '--json'], { env })
    expect(erased.stderr).toBe('')
    expect(JSON.parse(erased.stdout)).toMatchObject({ identities: [], erasedAt: expect.any(String) })

    expect(await numbers()).toEqual(numbered)
    const after = await api.events(own)
    expect(after.slice(0, ownEvents.length).map(({ seq, type }) => [seq, type])).toEqual(
      ownEvents.map(({ seq, type }) => [seq, type]),
    )
    expect(after[0].data).toEqual({
      text: '[erased]',
      sender: expect.objectContaining({ personId: id, user: '[erased]' }),
    })
    expect((await api.turn(waiting)).status).toBe('cancelled')
    expect((await api.ask('after', bob)).reply).toBe('re: after')
    await chat.at(api).say('ada is still here', { thread: root.id })
    await chat.at(api).say('ada asks again', { thread: aside.id })
    await Promise.all([chat.textsAt(root.address, 4), chat.textsAt(aside.address, 2)])
    const promptOf = (text: string) =>
      JSON.stringify(model.calls.findLast(({ raw }) => JSON.stringify(raw).includes(text)).raw)
    for (const [text, kept] of [
      ['re: before', 'where is the vault'],
      ['ada is still here', 'ada begins'],
      ['ada asks again', 'ada agrees'],
    ]) {
      expect(promptOf(text)).toContain(kept)
      expect(promptOf(text)).not.toContain(M)
    }
    expect((await api.ok('GET', `/work/${item.id}`)).title).toBe('Shared work')
    expect((await api.request('POST', '/tokens', { ...minted, role: 'user' })).status).toBe(403)

    await second.stop()
    expect(await columnsWith(database, M)).toEqual([])
    expect(second.logs.filter((line) => JSON.parse(line).level >= 40)).toEqual([])
  })
})

test('an erasure that broke off is finished by the next gateway, and the person can then come back as another', async (context) => {
  const { database, join } = await startCluster(context, eitherDatabase)
  const first = await join()
  const { conversationId } = await first.api.ask(M, { user: 'ada', thread: 'one' })
  const { id } = await personOf(first.api, 'ada')
  await first.stop()
  await withSql(database, (sql) =>
    sql(`update people set disabled_at = now(), erasing_at = now() - interval '1 hour'`),
  )

  const { api } = await join()
  await until('she is erased', async () => (await api.ok('GET', '/people')).items[0].erasedAt)
  expect(JSON.stringify(await api.events({ conversationId }))).not.toContain(M)
  expect((await api.request('POST', '/messages', { text: 'hi', thread: 'one', user: 'ada' })).status).toBe(
    403,
  )
  await api.ok('POST', `/people/${id}/enable`)
  expect((await api.ask('hi', { user: 'ada', thread: 'one' })).conversationId).not.toBe(conversationId)
  expect((await personOf(api, 'ada')).id).not.toBe(id)
})

test.skipIf(!hasPostgres)(
  'reaches what a link left behind, unsent webhooks and executors’ calls, and nobody else',
  async (context) => {
    const down = await startToolServer((request) => request.answer('', 500))
    context.onTestFinished(down.close)
    const { database, join } = await startCluster(context, 'postgres', {
      outgoingWebhooks: { staff: { url: down.url, secret: 'sixteen-characters', app: 'staff' } },
    })
    const first = await join()
    let { api } = first
    const as = (user: string) => api.as('operator', { user, issuer: 'staff' })
    const link = async (id: string, user: string) =>
      api.ok('POST', `/people/${id}/identities`, { issuer: 'staff', user, move: true })
    const [before, bob] = [await as(`old-${M}`), await as('bob'), await as('ada')]
    await before.ask(M)
    const his = await bob.ask('his own')
    const [ada, former, other] = await Promise.all(
      ['ada', `old-${M}`, 'bob'].map((user) => personOf(api, user)),
    )
    const schedule = await before.ok('POST', '/schedules', { agent: 'helper', prompt: M, every: '30d' })
    await link(ada.id, `old-${M}`)
    await api.ok('POST', `/people/${other.id}/identities`, { issuer: 'staff', user: 'robert' })
    await link(ada.id, 'bob')

    const disabledIds = async () =>
      (await api.ok('GET', '/people')).items.flatMap(({ id, disabledAt }) => (disabledAt ? id : [])).sort()
    await api.ok('POST', `/people/${ada.id}/disable`)
    expect(await disabledIds()).toEqual([ada.id, former.id].sort())
    expect((await api.ok('GET', `/schedules/${schedule.id}`)).status).toBe('paused')
    await api.ok('POST', `/people/${ada.id}/enable`)
    expect(await disabledIds()).toEqual([])

    await first.stop()
    const request = JSON.stringify({ input: { M }, context: { principal: { personId: ada.id } } })
    await withSql(database, (sql) =>
      sql(`insert into executor_calls (id, workspace_id, executor, action_id, node_id, request)
      values (gen_random_uuid(), 'default', 'box', gen_random_uuid(), gen_random_uuid(), '${request}')`),
    )
    expect(await columnsWith(database, M)).toEqual(
      expect.arrayContaining(['deliveries.text', 'executor_calls.request']),
    )
    // A runtime would sweep that call away by itself.
    const second = await join('gateway')
    api = second.api
    await api.ok('POST', `/people/${ada.id}/erase`)
    expect((await api.turn({ turnId: his.id })).reply).toBe('re: his own')
    await second.stop()
    expect(await columnsWith(database, M)).toEqual([])
  },
)
