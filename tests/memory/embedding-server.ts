/** An `/embeddings` route on loopback. Words of one topic mean the same to it, and others nearly nothing. */
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'

const TOPICS = [/car|vehicle/, /dog|puppy/, /rain|weather/]

/** A text with one of these words gets a 500, as from llama.cpp and from Ollama. */
const FAILURES = [
  ['lengthy', 'input (726 tokens) is too large to process. increase the physical batch size'],
  ['crashing', 'do embedding request: EOF'],
]

function vectorOf(text: string, model: string) {
  const topics = TOPICS.map((topic) => (topic.test(text) ? 5 : 0))
  const vector = [...topics, /filler/.test(text) ? 1 : 1e-60, /\?/.test(text) ? 1 : 0]
  return model === 'second' ? [0, ...vector.reverse()] : vector
}

export async function startEmbeddingServer() {
  const state = {
    /** A status to answer with, or `hang`. */
    fault: undefined as number | 'hang' | undefined,
    requests: 0,
    /** Each text that was given a vector, after its model's name. */
    embedded: [] as string[],
  }
  const server = createServer(async (request, response) => {
    const { model, input } = (await json(request)) as { model: string; input: string[] }
    state.requests++
    if (state.fault === 'hang') return
    const [, failure] = FAILURES.find(([word]) => input.some((text) => text.includes(word))) ?? []
    if (failure && !state.fault)
      return void response.writeHead(500).end(JSON.stringify({ error: { code: 500, message: failure } }))
    const status = state.fault ?? (input.some((text) => text.includes('poison')) ? 400 : 200)
    response.writeHead(status, { 'content-type': 'application/json' })
    if (status !== 200) return void response.end(JSON.stringify({ error: { message: 'the-private-body' } }))
    state.embedded.push(...input.map((text) => `${model}: ${text}`))
    const data = input.map((text, index) => ({ index, embedding: vectorOf(text, model) }))
    response.end(JSON.stringify({ data: data.reverse() }))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return Object.assign(state, {
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    close() {
      server.closeAllConnections()
      server.close()
    },
  })
}
