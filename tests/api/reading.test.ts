import { describe, expect, test } from 'vitest'
import type { Api } from '../rig/api.ts'
import { onBothDatabases } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'

onBothDatabases('finding and reading conversations', (kind) => {
  const rig = useNode(kind)
  const list = async (api: Api, query: Record<string, string>) =>
    (await api.ok('GET', `/conversations?${new URLSearchParams(query)}`)).items
  const found = async (api: Api, q: string) => (await list(api, { q })).map(({ id }) => id)

  test('a search finds text in messages, replies and titles, and takes no character for a wildcard', async () => {
    rig.model.script('Where is my Parcel?', (call) => call.reply('包裹已经发出'))
    const { conversationId: id } = await rig.api.ask('Where is my Parcel?')
    const other = await rig.api.ask('100% sure')
    await rig.api.ok('PATCH', `/conversations/${id}`, { title: 'Shipping' })

    for (const q of ['parcel', '已经', 'SHIPP']) expect(await found(rig.api, q)).toEqual([id])
    expect(await found(rig.api, '%')).toEqual([other.conversationId])
    expect(await list(rig.api, { q: 'parcel', surface: 'api' })).toMatchObject([
      { opening: 'Where is my Parcel?', status: null },
    ])
    expect(await list(rig.api, { q: 'parcel', surface: 'slack' })).toEqual([])
  })

  test('a list neither shows nor searches the text of another person’s private conversation', async () => {
    const [ada, bo] = [await rig.api.as('user', { user: 'ada' }), await rig.api.as('user', { user: 'bo' })]
    const { conversationId: id } = await ada.ask('my diagnosis', { thread: 'health' })

    expect(await list(ada, { q: 'diagnosis' })).toMatchObject([{ id, opening: 'my diagnosis' }])
    expect(await found(bo, 'diagnosis')).toEqual([])
    expect(await found(rig.api, 'diagnosis')).toEqual([])
    expect(await list(rig.api, { q: 'health' })).toMatchObject([{ id, opening: null }])
  })

  test.each(['admin', 'user'])(
    'the tail, page by page, is the whole transcript that %s sees',
    async (role) => {
      const api = await rig.api.as(role, { user: 'cy' })
      await api.ask('one', { thread: 'paged' })
      const turn = await api.ask('two', { thread: 'paged' })
      const read = []
      for (let before = ''; ; ) {
        const { items, next } = await api.ok(
          'GET',
          `/conversations/${turn.conversationId}/tail?limit=3${before}`,
        )
        read.unshift(...items)
        if (next === null) break
        expect(items).toHaveLength(3)
        before = `&before=${next}`
      }
      expect(read).toEqual(await api.events(turn))
    },
  )
})

describe('a retry', () => {
  const rig = useNode(eitherDatabase)
  const retry = (api: Api, { id }: { id: string }) => api.request('POST', `/turns/${id}/retry`, {})

  test('sends a failed turn’s text and files again, once however often it is asked for', async () => {
    rig.model.otherwise((call) => call.refuse(400))
    const failed = await rig.api.ask('read this', { attachments: [{ name: 'a.txt', data: btoa('abc') }] })
    expect(failed.status).toBe('failed')
    rig.model.otherwise((call) => call.reply('Read.'))

    const [first, second] = [await retry(rig.api, failed), await retry(rig.api, failed)]
    expect(second.body).toEqual({ ...first.body, duplicate: true })
    const done = await rig.api.settled(first.body)
    expect(done.reply).toBe('Read.')
    const sent = { data: { text: 'read this', attachments: [{ name: 'a.txt', bytes: 3 }] } }
    expect((await rig.api.events(failed)).filter(({ type }) => type === 'message.user')).toMatchObject([
      sent,
      sent,
    ])
    expect((await retry(rig.api, done)).body.code).toBe('conflict')
  })

  test('by a user leaves out what their application vouched for', async () => {
    const app = await rig.api.as('app')
    rig.model.otherwise((call) => call.refuse(400))
    const failed = await app.ask('my plan?', { user: 'cy', context: { plan: 'gold' } })
    expect((await retry(await app.as('user', { user: 'cy' }), failed)).status).toBe(202)
    const sent = (await app.events(failed)).filter(({ type }) => type === 'message.user')
    expect(sent.map(({ data }) => data.context)).toEqual([{ plan: 'gold' }, undefined])
  })

  test('is not for an operator, whose rights another’s words would get', async () => {
    rig.model.script('fail', (call) => call.refuse(400))
    const failed = await (await rig.api.as('user', { user: 'ada' })).ask('fail')
    expect((await retry(rig.api, failed)).body.code).toBe('forbidden')
  })
})
