import { randomUUID } from 'node:crypto'
import { expect, test } from 'vitest'
import type { Api } from '../rig/api.ts'
import { onBothDatabases } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'
import { openSocket } from '../rig/socket.ts'
import { openStream } from '../rig/stream.ts'
import { until } from '../rig/until.ts'

const listed = async (api: Api, query = '') =>
  (await api.ok('GET', `/conversations?${query}`)).items.map((item) => item.id)

onBothDatabases('conversations', (kind) => {
  const rig = useNode(kind, { agents: { helper: {}, second: {}, abroad: { workspace: 'away' } } })

  test('are seen by each role as far as it reaches, and are 404 beyond', async () => {
    const [shop, rival] = [await rig.api.as('app'), await rig.api.as('app')]
    const made = {
      ada: await shop.ask('hi', { user: 'ada' }),
      adaSecond: await shop.ask('hi', { user: 'ada', agent: 'second' }),
      bob: await shop.ask('hi', { user: 'bob' }),
      shared: await shop.ask('hi'),
      rivalAda: await rival.ask('hi', { user: 'ada' }),
      abroad: await rig.api.ask('hi', { agent: 'abroad' }),
    }
    const atHome = ['ada', 'adaSecond', 'bob', 'shared', 'rivalAda']
    const reaches: [Api, string[]][] = [
      [rig.api, [...atHome, 'abroad']],
      [await rig.api.as('admin'), atHome],
      [await rig.api.as('operator'), atHome],
      [await rig.api.as('operator', { agents: ['second'] }), ['adaSecond']],
      [await rig.api.as('viewer'), ['shared']],
      [shop, ['ada', 'adaSecond', 'bob', 'shared']],
      [await shop.as('user', { user: 'ada' }), ['ada']],
      [await shop.as('user', { user: 'ada', agents: ['helper', 'second'] }), ['ada', 'adaSecond']],
      [await rig.api.as('admin', { workspace: 'away' }), ['abroad']],
    ]
    for (const [api, seen] of reaches) {
      const list = await listed(api)
      for (const [name, { id, conversationId }] of Object.entries(made)) {
        const paths = [
          `/turns/${id}`,
          ...['', '/events', '/turns'].map((end) => `/conversations/${conversationId}${end}`),
        ]
        const statuses = await Promise.all(paths.map(async (path) => (await api.request('GET', path)).status))
        expect(statuses, `${name} for who sees ${seen}`).toEqual(
          paths.map(() => (seen.includes(name) ? 200 : 404)),
        )
        expect(list.includes(conversationId)).toBe(seen.includes(name))
        if (!seen.includes(name)) await expect(openStream(api, conversationId)).rejects.toThrow(/^404/)
      }
    }
  })

  test('of one person cannot be written to, renamed or stopped by another', async () => {
    const app = await rig.api.as('app')
    const { id, conversationId } = await app.ask('hi', { user: 'ada' })
    const bob = await app.as('user', { user: 'bob' })
    const answers = [
      await bob.request('POST', '/messages', { conversationId, text: 'mine' }),
      await app.request('POST', '/messages', { conversationId, text: 'mine', user: 'bob' }),
      await bob.request('PATCH', `/conversations/${conversationId}`, { archived: true }),
      await bob.request('POST', `/turns/${id}/cancel`),
      await bob.request('POST', '/messages', { thread: 't', text: 'hi', agent: 'second' }),
      await bob.request('POST', '/messages', { thread: 't', text: 'hi', user: 'ada' }),
      await bob.request('POST', '/messages', { thread: 't', text: 'hi', context: { plan: 'gold' } }),
    ]
    expect(answers.map((answer) => answer.status)).toEqual([404, 404, 404, 404, 404, 403, 403])
  })

  test('are found by a thread within one issuer, person and agent', async () => {
    const [shop, rival] = [await rig.api.as('app'), await rig.api.as('app')]
    const at = async (api: Api, fields = {}) =>
      (await api.send('hi', { thread: 'same', ...fields })).conversationId
    const ids = [
      await at(shop, { user: 'ada' }),
      await at(shop, { user: 'bob' }),
      await at(shop, { user: 'ada', agent: 'second' }),
      await at(shop),
      await at(rival, { user: 'ada' }),
      await at(rival),
    ]
    expect(new Set(ids).size).toBe(6)
    expect(await at(shop, { user: 'ada' })).toBe(ids[0])
    expect(await at(await shop.as('user', { user: 'ada' }))).toBe(ids[0])
    expect(await listed(shop, 'thread=same&user=ada&agent=helper')).toEqual([ids[0]])
    expect(await listed(shop, 'mine=true')).toEqual([ids[3]])
    expect(await listed(shop, 'user=nobody')).toEqual([])
  })

  test('stay an app’s when its token is rotated', async () => {
    const name = randomUUID()
    const old = await rig.api.as('app', { name })
    const { conversationId } = await old.ask('hi', { thread: 't', user: 'ada' })
    const fresh = await rig.api.as('app', { name })
    await rig.api.ok('DELETE', `/tokens/${old.id}`)
    expect(await fresh.send('again', { thread: 't', user: 'ada' })).toMatchObject({ conversationId })
    expect(await listed(await fresh.as('user', { user: 'ada' }))).toEqual([conversationId])
  })

  test('show a user the chat and activity, without tool traffic or the app’s context', async () => {
    const app = await rig.api.as('app')
    const turn = await app.ask('hi', { user: 'ada', context: { plan: 'gold' } })
    const ada = await app.as('user', { user: 'ada' })
    expect(JSON.stringify(await app.events(turn))).toMatch(/"context":.*model\.response/)

    const [socket, stream] = [await openSocket(ada), await openStream(ada, turn.conversationId)]
    await socket.call('conversations.subscribe', { conversationId: turn.conversationId })
    await until('both have replayed', () =>
      [socket, stream].every((each) => each.events().at(-1)?.type === 'turn.completed'),
    )
    for (const events of [await ada.events(turn), socket.events(), stream.events()]) {
      expect(JSON.stringify(events)).toMatch(/message\.user.*turn\.started.*message\.assistant/)
      expect(JSON.stringify(events)).not.toMatch(/"context":|model\.response/)
    }
  })

  test('that are private leave an audit entry, however an operator opens them', async () => {
    const app = await rig.api.as('app')
    const operator = await rig.api.as('operator', { name: 'olga' })
    const socket = await openSocket(operator)
    const openers = async ({ conversationId }) =>
      (await rig.api.ok('GET', '/audit?limit=1000')).items
        .filter((entry) => entry.target === conversationId)
        .map((entry) => `${entry.actor.name} ${entry.what}`)
    const ways = [
      ({ conversationId }) => operator.ok('GET', `/conversations/${conversationId}`),
      ({ conversationId }) => operator.events({ conversationId }),
      ({ conversationId }) => operator.ok('GET', `/conversations/${conversationId}/turns`),
      ({ conversationId }) => operator.send('hi', { conversationId }),
      ({ conversationId }) => openStream(operator, conversationId),
      ({ conversationId }) => socket.call('conversations.subscribe', { conversationId }),
      ({ id }) => operator.turn({ turnId: id }),
    ]
    for (const open of ways) {
      const [secret, shared] = [await app.ask('hi', { user: 'ada' }), await app.ask('hi')]
      expect(await openers(secret)).toEqual([])
      for (const turn of [secret, secret, shared]) await open(turn)
      expect([await openers(secret), await openers(shared)]).toEqual([['olga conversation.opened'], []])
    }
  })

  test('follow a person to an identity that an admin links', async () => {
    const [shop, name] = [await rig.api.as('app'), randomUUID()]
    const { conversationId, principal } = await shop.ask('hi', { user: 'ada' })
    const link = (identity: object) =>
      rig.api.request('POST', `/people/${principal.personId}/identities`, identity)
    expect((await link({ issuer: name, user: 'a.l' })).body.identities).toHaveLength(2)
    const crm = await rig.api.as('app', { name })
    expect(await listed(await crm.as('user', { user: 'a.l' }))).toEqual([conversationId])
    await crm.ask('hi', { user: 'taken' })
    expect((await link({ issuer: name, user: 'taken' })).status).toBe(409)
  })

  test('are titled and archived, and come back with a new message', async () => {
    const app = await rig.api.as('app')
    const { conversationId } = await app.ask('hi')
    const change = (fields: object) => app.ok('PATCH', `/conversations/${conversationId}`, fields)
    expect(await change({ title: "<b>'; --" })).toMatchObject({ title: "<b>'; --", archived: false })
    expect(await change({ archived: true })).toMatchObject({ title: "<b>'; --", archived: true })
    expect([await listed(app), await listed(app, 'archived=true')]).toEqual([[], [conversationId]])
    await app.ask('back', { conversationId })
    expect(await listed(app)).toEqual([conversationId])
    expect(await change({ title: null })).toMatchObject({ title: null })
  })

  test('are paged without a gap or a repeat, and so are their events and turns', async () => {
    const app = await rig.api.as('app')
    const [{ conversationId: id }] = await Promise.all([1, 2, 3, 4, 5, 6].map(() => app.ask('hi')))
    for (const text of ['a', 'b', 'c']) await app.ask(text, { conversationId: id })
    const socket = await openSocket(app)
    const lists = [
      ['conversations.list', {}, 'cursor'],
      ['turns.list', { id }, 'cursor'],
      ['conversations.events', { id }, 'after'],
    ] as const
    for (const [method, params, key] of lists) {
      const { result: whole } = await socket.call(method, params)
      const pages = [(await socket.call(method, { ...params, limit: 2 })).result]
      while (pages.at(-1).next !== null) {
        pages.push((await socket.call(method, { ...params, limit: 2, [key]: pages.at(-1).next })).result)
      }
      expect(pages).toHaveLength(Math.ceil(whole.items.length / 2))
      expect(pages.flatMap((page) => page.items)).toEqual(whole.items)
    }
  })
})
