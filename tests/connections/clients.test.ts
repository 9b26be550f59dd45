import { createClient } from '@turnkeep/client'
import OpenAI from 'openai'
import { expect, test } from 'vitest'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { plan } from '../rig/plans.ts'
import { LINK, PUBLIC_URL, pasteAt, useTokenTools } from './token-tools.ts'

const rig = useNode(eitherDatabase, { ...(await useTokenTools()), publicUrl: PUBLIC_URL })

async function clientOf(user: string, fields = {}) {
  const { url, token } = await rig.api.as('user', { user, ...fields })
  return createClient({ url, token })
}

test('the client names each connection that a turn needs, also when a token is refused', async () => {
  const client = await clientOf('ana')
  const { turnId } = await client.messages.send({ thread: 'one', text: plan(rig.model, [['hr']], [['crm']]) })
  expect((await client.outcome(turnId)).needs).toMatchObject({
    kind: 'connection',
    connection: { source: 'hr', type: 'token' },
  })
  const asked = []
  const turn = await client.outcome(turnId, {
    async keepWaiting({ connection: { source, why } }) {
      asked.push(`${source} ${why}`)
      if (source === 'crm') await client.connections.decline({ source })
      else
        await client.connections.store({ source, secret: why === 'missing' ? 'mistyped' : 'pasted-by-ana' })
      return true
    },
  })
  expect(asked).toEqual(['hr missing', 'hr lapsed', 'crm missing'])
  expect(turn.reply).toMatch(/"account":"ana".*was declined/s)
  const { spans } = await createClient(rig.api).turns.timeline({ id: turnId })
  expect(spans.filter(({ kind }) => kind === 'connection')).toMatchObject([
    { source: 'hr', why: 'missing', status: 'connected' },
    { source: 'hr', why: 'lapsed', status: 'connected' },
    { source: 'crm', status: 'declined', isShared: false },
  ])
  expect(await client.connections.remove({ source: 'hr' })).toMatchObject({ state: 'missing' })
})

test('a child’s wait brings its parent to rest, and is copied to its conversation', async () => {
  const client = await clientOf('ben')
  const receipt = await client.messages.send({
    thread: 'one',
    text: plan(rig.model, [['delegate', { task: plan(rig.model, [['hr']]) }]]),
  })
  expect(await rig.api.settled(receipt)).toMatchObject({ status: 'waiting', waitingFor: 'connection' })
  expect((await client.outcome(receipt.turnId)).needs).toMatchObject({ connection: { source: 'hr' } })
  await client.connections.store({ source: 'hr', secret: 'pasted-by-ben' })
  expect((await client.outcome(receipt.turnId)).reply).toContain('"account":"ben"')
  const copies = (await rig.api.events(receipt)).filter(({ type }) => type.startsWith('connection.'))
  expect(copies).toMatchObject([{ turnId: receipt.turnId }, { data: { status: 'connected' } }])
})

test('a token that is limited to some agents hears of its connections at once', async () => {
  const client = await clientOf('cat', { agents: ['helper'] })
  const changes = client.changes()
  await changes.next()
  await client.connections.store({ source: 'hr', secret: 'pasted-by-ana' })
  // The periodic message would name every topic.
  expect((await changes.next()).value.topics).toEqual(['connections'])
  await changes.return()
})

const completions = ({ url, token }, defaultHeaders = {}) =>
  new OpenAI({ baseURL: `${url}/v1`, apiKey: token, defaultHeaders }).chat.completions
const chat = (user: string, content: string) => ({
  model: 'helper',
  user,
  messages: [{ role: 'user', content }],
})

test('a completion gives the link to the application of the person who must connect', async () => {
  const app = await rig.api.as('app')
  const calling = plan(rig.model, [['hr']])
  for (const [text, headers] of [
    [calling, { 'Turnkeep-Approval': 'wait' }],
    [plan(rig.model, [['delegate', { task: calling }]]), {}],
  ])
    await expect(completions(app, headers).create(chat('dan', text))).rejects.toMatchObject({
      code: 'connection_pending',
      message: expect.stringMatching(
        /waits for you to connect "hr".*https:\/\/agents.example.com\/connect\/tkc_/,
      ),
    })
  const error = await completions(app)
    .create(chat('dan', plan(rig.model, [['wiki']])))
    .catch((error) => error)
  expect(error.message).toMatch(/waits for an admin to connect "wiki", and then goes on by itself\.$/)
})

test('a stream that may wait shows the link and then the reply, and the link does not come back as history', async () => {
  const client = completions(await rig.api.as('app'), { 'Turnkeep-Approval': 'wait' })
  const request = chat('eve', plan(rig.model, [['hr'], ['hr']]))
  let text = ''
  for await (const { choices } of await client.create({ ...request, stream: true })) {
    const piece = choices[0]?.delta.content ?? ''
    if (LINK.test(piece)) expect(await pasteAt(rig.api, piece)).toBe(200)
    text += piece
  }
  expect(text).toMatch(/^\[Waiting for you to connect "hr"\.\] [^\n]*\n\n\{"account":"ana"/)
  const messages = [
    { role: 'assistant', content: text },
    { role: 'user', content: 'Thanks' },
  ]
  await client.create({ ...request, messages })
  expect(JSON.stringify(rig.model.calls.at(-1).raw)).toContain('/connect/[redacted]')
  expect(rig.logs.join()).not.toMatch(LINK)
})
