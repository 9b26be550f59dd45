import { randomBytes } from 'node:crypto'
import { describe, expect, test } from 'vitest'
import { run } from '../cli/run.ts'
import { SERVER_TOKEN } from '../rig/api.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'

describe('the export of a conversation', () => {
  const rig = useNode(eitherDatabase)

  test('is one document with every event and file, across pages, and is audited', async () => {
    const files = [1, 2, 3].map(() => randomBytes(4_100_000).toString('base64'))
    let turn: { conversationId: string }
    for (const data of files) {
      const attachments = [{ name: 'a.bin', mediaType: 'application/octet-stream', data }]
      turn = await rig.api.ask('a "file" \x1b[2J', { thread: 'files', attachments })
    }
    const id = turn.conversationId
    expect((await rig.api.ok('GET', `/conversations/${id}/export`)).next).not.toBeNull()
    const env = { TURNKEEP_URL: rig.api.url, TURNKEEP_TOKEN: SERVER_TOKEN }
    const { conversation, items } = JSON.parse((await run(['conversations', 'export', id], { env })).stdout)
    expect(conversation).toMatchObject({ id, thread: 'files' })
    expect(items.map(({ event }) => event)).toEqual(await rig.api.events(turn))
    expect(items.flatMap(({ artifacts }) => artifacts.map(({ data }) => files.indexOf(data)))).toEqual([
      0, 1, 2,
    ])
    expect((await rig.api.ok('GET', '/audit')).items[0]).toMatchObject({
      what: 'conversation.exported',
      target: id,
    })
  })

  test('gives a user no more than they may read', async () => {
    const app = await rig.api.as('app')
    const [ada, bob] = [await app.as('user', { user: 'ada' }), await app.as('user', { user: 'bob' })]
    rig.model.otherwise((call) => call.reply('Hello.'))
    const turn = await app.ask('hello', { user: 'ada', context: { tier: 'secret' } })
    const path = `/conversations/${turn.conversationId}/export`
    const { items } = await ada.ok('GET', path)
    expect(items.map(({ event }) => event)).toEqual(await ada.events(turn))
    expect(JSON.stringify(items)).not.toMatch(/secret|model\.response/)
    expect((await bob.request('GET', path)).status).toBe(404)
  })
})
