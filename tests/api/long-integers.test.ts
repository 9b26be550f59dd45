import { afterAll, expect, test } from 'vitest'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'
import { createWebhook } from '../rig/webhooks.ts'

const ID = '1234567890123456789'
const bodies: string[] = []
const service = await startToolServer((request) => {
  bodies.push(request.body)
  request.answer(`{"next":${ID}}`)
})
afterAll(service.close)

const rig = useNode(eitherDatabase, {
  agents: { helper: { tools: { allow: ['lookup'] } } },
  tools: { lookup: service.tool('lookup', { input: { properties: { id: { type: 'integer' } } } }) },
  workflows: {
    chain: {
      agent: 'helper',
      inputs: { count: { type: 'number', default: 1 } },
      steps: {
        first: { tool: 'lookup', input: { id: 1 } },
        second: { tool: 'lookup', needs: ['first'], input: { id: '{{steps.first.output.next}}' } },
      },
    },
  },
})

const post = (path: string, token: string, body: string) =>
  fetch(rig.api.url + path, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    body,
  })
const promptWith = (text: string) =>
  until(`the model has read "${text}"`, () =>
    rig.model.calls.map(({ raw }) => JSON.stringify(raw)).find((json) => json.includes(text)),
  )

test('a message’s context and a reply’s output keep a long integer’s digits, and a schema’s bound stays a number', async () => {
  rig.model.otherwise((call) => call.reply(`{"id":${ID}}`))
  const schema = '{"properties":{"id":{"type":"integer","maximum":9223372036854775807}}}'
  const body = `{"thread":"t","text":"which order","context":{"order":${ID}},"outputSchema":${schema}}`
  const receipt = await (await post('/api/v1/messages', rig.api.token, body)).json()
  expect(await rig.api.settled(receipt)).toMatchObject({ reply: `{"id":${ID}}`, output: { id: ID } })
  expect(await promptWith('which order')).toContain(ID)
})

test('a webhook’s payload keeps them, so its filter tells neighbouring ids apart', async () => {
  const hook = await createWebhook(rig.api, {
    prompt: 'Order {{ payload.id }}',
    filter: { 'payload.id': ID },
  })
  expect((await hook.post('{"id":1234567890123456790}')).body.status).toBe('filtered')
  expect((await hook.post(`{"id":${ID}}`)).status).toBe(202)
  expect(await promptWith('Order ')).toContain(ID)
  const rounded = { name: 'rounded', verify: 'bearer', filter: { 'payload.id': Number(ID) } }
  expect((await rig.api.request('POST', '/webhooks', rounded)).body.detail).toContain('Put it in quotes')
})

test('a workflow passes them from one step’s output to the next one’s call', async () => {
  const rounded = await rig.api.request('POST', '/workflows/chain/start', { inputs: { count: Number(ID) } })
  expect(rounded.body.detail).toContain('would be rounded')
  await rig.api.ok('POST', '/workflows/chain/start', {})
  await until('both steps have run', () => bodies.length === 2)
  expect(bodies).toEqual(['{"id":1}', `{"id":${ID}}`])
})
