/** Each client has its default retries, and reaches the node through a proxy that can fail as a real one does. */
import { once } from 'node:events'
import { createServer, request } from 'node:http'
import { createOpenAI } from '@ai-sdk/openai'
import { generateText } from 'ai'
import { expect, onTestFinished, test } from 'vitest'
import { eitherDatabase } from '../rig/either-database.ts'
import { until } from '../rig/until.ts'
import { said, useClientNode, useToolServer } from './client-node.ts'

const service = await useToolServer()
const { rig, openai, calling } = useClientNode(eitherDatabase, service, { limits: { queuedMessages: 1 } })

async function startProxy() {
  const tries = []
  const server = createServer((incoming, outgoing) => {
    const { url, method, headers } = incoming
    const upstream = request(rig.api.url + url, { method, headers }, (response) =>
      response.pipe(outgoing.writeHead(response.statusCode, response.headers)),
    )
    incoming.pipe(upstream.on('error', () => {}))
    tries.push({
      timeOut() {
        upstream.destroy()
        outgoing.writeHead(504).end()
      },
    })
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  return { api: { ...rig.api, url: `http://127.0.0.1:${server.address().port}` }, tries }
}

const complete = async (api, text: string, headers = {}) =>
  (await openai(api).chat.completions.create({ model: 'helper', messages: [said(text)] }, { headers }))
    .choices[0].message.content

const clients = {
  'a chat completion': complete,
  'a chat completion in a thread': (api, text) => complete(api, text, { 'Turnkeep-Thread': text }),
  async 'a response that continues another'(api, input) {
    const { id } = await openai().responses.create({ model: 'helper', input: 'first' })
    return (await openai(api).responses.create({ model: 'helper', input, previous_response_id: id }))
      .output_text
  },
  async 'the Vercel AI SDK'({ url, token }, prompt) {
    return (
      await generateText({ model: createOpenAI({ baseURL: `${url}/v1`, apiKey: token })('helper'), prompt })
    ).text
  },
}

test.each(Object.entries(clients))(
  '%s runs one turn though a proxy gives up on the first try',
  async (_, ask) => {
    const { api, tries } = await startProxy()
    const order = calling('ship')
    const held = service.hold(order)
    const reply = ask(api, order)
    const shipping = await held.next()
    service.script(order, (again) => again.answer())
    tries[0].timeOut()
    await until('the client tries again', () => tries[1])
    shipping.answer()
    expect(await reply).toBe('Done.')
    expect(service.requestsFor(order)).toHaveLength(1)

    // The same words once more are a request of their own.
    await ask(api, order)
    expect(rig.model.callsWith(order).length).toBeGreaterThan(2)
  },
)

test.each([
  ['ai/7.1.5 ai-sdk-provider-utils/5.0.0 node.js/22', 400],
  ['langchainjs-openai/1.0.0 (node/v22.0.0; linux; x64)', 400],
  ['OpenAI/Python 2.0.0', 502],
])('the client %s gets a failed turn as %i', async (userAgent, status) => {
  rig.model.script('doomed', (call) => call.refuse(400))
  await expect(complete(rig.api, 'doomed', { 'User-Agent': userAgent })).rejects.toMatchObject({
    status,
    code: 'model_rejected',
  })
})

test('a retry does not take the turn of another sender, thread or agent', async () => {
  const retry = { 'x-stainless-retry-count': '1' }
  await complete(rig.api, 'same')
  await complete(await rig.api.as('app'), 'same', retry)
  await complete(rig.api, 'same', { ...retry, 'Turnkeep-Thread': 'elsewhere' })
  await openai().chat.completions.create({ model: 'second', messages: [said('same')] }, { headers: retry })
  expect(rig.model.callsWith('same')).toHaveLength(4)
})

test('the retry of a refused request does not take the turn of an equal one before it', async () => {
  const send = (tries: number) =>
    openai(rig.api, { maxRetries: 0 }).chat.completions.create(
      { model: 'helper', messages: [said('yes')], stream: true },
      { headers: { 'Turnkeep-Thread': 'full', 'x-stainless-retry-count': String(tries) } },
    )
  const held = rig.model.hold('busy')
  await rig.api.send('busy', { thread: 'full' })
  const call = await held.next()
  const first = await send(0)
  await expect(send(0)).rejects.toMatchObject({ status: 429 })
  call.reply()
  for await (const _ of first);
  for await (const _ of await send(1));
  expect(rig.model.callsWith('yes')).toHaveLength(2)
})
