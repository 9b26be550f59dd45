import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'
import { expect, type TestContext, test } from 'vitest'
import { startCluster } from '../rig/cluster.ts'
import { hasPostgres } from '../rig/databases.ts'
import { isSummary, ModelCall, type WireBody } from '../rig/model-server.ts'

const WINDOW = 4096

/** Counts four bytes as a token. As Ollama does, it answers a prompt that is too long as if nothing were amiss. */
async function startOllama(context: TestContext) {
  const summaries: ModelCall[] = []
  const server = createServer(async (request, response) => {
    if (request.url === '/api/ps')
      return void response.end(
        JSON.stringify({ models: [{ name: 'test-model:latest', context_length: WINDOW }] }),
      )
    if (request.url !== '/v1/chat/completions') return void response.writeHead(404).end()
    const call = new ModelCall((await json(request)) as WireBody, request.headers, response)
    if (isSummary(call)) summaries.push(call)
    const content =
      JSON.stringify(call.raw.messages).length / 4 > WINDOW ? 'I read a part.' : 'I read it all.'
    call.send({ system_fingerprint: 'fp_ollama', choices: [{ index: 0, delta: { content } }] })
    call.finish()
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  context.onTestFinished(() => void server.close().closeAllConnections())
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`
  const { api } = await (await startCluster(context, 'postgres', { provider: { baseUrl } })).join()
  return { api, summaries }
}

test.skipIf(!hasPostgres)(
  'Ollama’s answer to a prompt that it has cut is never the reply',
  async (context) => {
    const { api, summaries } = await startOllama(context)
    for (let count = 0; count < 5; count++)
      expect((await api.ask('word '.repeat(1000), { thread: 't' })).reply).toBe('I read it all.')
    expect(summaries.length).toBeGreaterThan(0)

    const receipt = await api.send('word '.repeat(4000))
    expect((await api.settled(receipt)).error.code).toBe('context_overflow')
    const diagnostic = (await api.events(receipt)).findLast(({ type }) => type === 'diagnostic')
    expect(diagnostic.data.detail).toContain('a window of 4096: raise OLLAMA_CONTEXT_LENGTH')
  },
)

test.skipIf(!hasPostgres)(
  'a reply that ran into the limit on its length says so, but not to the model',
  async (context) => {
    const cluster = await startCluster(context)
    const { api } = await cluster.join()
    cluster.model.script('count', (call) => [call.say('One, two'), call.finish('length')])
    expect((await api.ask('count', { thread: 't' })).reply).toBe(
      'One, two\n\n[This answer was cut off at the limit on its length.]',
    )
    await api.ask('go on', { thread: 't' })
    expect(cluster.model.calls.at(-1).body.messages.at(-2).content).toBe('One, two')
  },
)

test.skipIf(!hasPostgres)(
  'llama.cpp is asked for its window, which every node then uses',
  async (context) => {
    const server = createServer(async (request, response) => {
      if (request.url === '/props')
        return void response.end(JSON.stringify({ default_generation_settings: { n_ctx: 65_536 } }))
      if (request.url !== '/v1/chat/completions') return void response.writeHead(404).end()
      const call = new ModelCall((await json(request)) as WireBody, request.headers, response)
      call.send({
        system_fingerprint: 'b8771-9ef1fab9c',
        choices: [{ index: 0, delta: { content: 'Yes.' } }],
      })
      call.finish()
    }).listen(0, '127.0.0.1')
    await once(server, 'listening')
    context.onTestFinished(() => void server.close().closeAllConnections())
    const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`
    const cluster = await startCluster(context, 'postgres', { provider: { baseUrl } })
    const windows = []
    for (const _ of ['first', 'second']) {
      const node = await cluster.join()
      const { id } = await node.api.ask('Hello')
      windows.push((await node.api.ok('GET', `/turns/${id}/calls`)).items[0].report.window)
      await node.stop()
    }
    expect(windows).toEqual([32_000, 65_536])
  },
)
