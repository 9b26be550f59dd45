/**
 * What the baselines share: the route, the model, the tool and a table of messages. Each is
 * `node FILE DATABASE_URL MODEL_URL KIND`. The model is offered the tool only if KIND is "tool".
 */
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import OpenAI from 'openai'
import pg from 'pg'
import { description, name, placeOrder } from '../order-tool.js'

export const [databaseUrl, baseURL, kind] = process.argv.slice(2)
export const pool = new pg.Pool({ connectionString: databaseUrl, max: 10 })
const openai = new OpenAI({ baseURL, apiKey: 'none' })

const parameters = { type: 'object', properties: { item: { type: 'string' } }, required: ['item'] }
const tools =
  kind === 'tool' ? [{ type: 'function', function: { name, description, parameters } }] : undefined

await pool.query(`create table messages (
  thread text, id bigserial, message json not null, primary key (thread, id))`)

export async function append(thread, message, db = pool) {
  const text = 'insert into messages (thread, message) values ($1, $2)'
  await db.query({ name: 'append', text, values: [thread, message] })
}

async function history(thread) {
  const text = 'select message from messages where thread = $1 order by id'
  return (await pool.query({ name: 'history', text, values: [thread] })).rows.map((row) => row.message)
}

/** The assistant's next message. The benchmark's model sends each tool call in one piece. */
export async function callModel(past) {
  const messages = [{ role: 'system', content: 'You help.' }, ...past]
  const chunks = await openai.chat.completions.create({ model: 'test-model', messages, tools, stream: true })
  const message = { role: 'assistant', content: '' }
  for await (const chunk of chunks) {
    const delta = chunk.choices[0]?.delta
    message.content += delta?.content ?? ''
    for (const call of delta?.tool_calls ?? []) {
      message.tool_calls ??= []
      message.tool_calls.push({ id: call.id, type: 'function', function: call.function })
    }
  }
  return message
}

/** The message with the call's result. */
export function callTool(call) {
  return { role: 'tool', tool_call_id: call.id, content: placeOrder(JSON.parse(call.function.arguments)) }
}

async function modelStep(thread) {
  const message = await callModel(await history(thread))
  await append(thread, message)
  return message
}

/** Takes steps until the model replies. Each stores its message before the next begins, and runs through `runStep`. */
export async function answer(thread, runStep = (step) => step()) {
  while (true) {
    const message = await runStep(() => modelStep(thread), { name: 'model' })
    if (!message.tool_calls) return message.content
    for (const call of message.tool_calls)
      await runStep(() => append(thread, callTool(call)), { name: 'tool' })
  }
}

/** For those with a queue: the request hears of its reply within the process, and does not poll for it. */
const waiting = new Map()
export const replyTo = (thread) => new Promise((resolve) => waiting.set(thread, resolve))
export const tell = (thread, reply) => waiting.get(thread)(reply)

export function serve(turn) {
  const server = createServer(async (request, response) => {
    const { user, messages } = await json(request)
    const message = { role: 'assistant', content: await turn(user, messages.at(-1).content) }
    response.setHeader('content-type', 'application/json').end(JSON.stringify({ choices: [{ message }] }))
  })
  server.listen(0, '127.0.0.1', () =>
    console.log(JSON.stringify({ url: `http://127.0.0.1:${server.address().port}` })),
  )
}
