/** What the baselines share: the route, the model and a table of messages. Each is `node FILE DATABASE_URL MODEL_URL`. */
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import OpenAI from 'openai'
import pg from 'pg'

export const [databaseUrl, baseURL] = process.argv.slice(2)
export const pool = new pg.Pool({ connectionString: databaseUrl, max: 10 })
const openai = new OpenAI({ baseURL, apiKey: 'none' })

await pool.query(`create table messages (
  thread text, id bigserial, role text not null, content text not null, primary key (thread, id))`)

export async function append(thread, role, content, db = pool) {
  const text = 'insert into messages (thread, role, content) values ($1, $2, $3)'
  await db.query({ name: 'append', text, values: [thread, role, content] })
}

export async function history(thread) {
  const text = 'select role, content from messages where thread = $1 order by id'
  return (await pool.query({ name: 'history', text, values: [thread] })).rows
}

export async function callModel(past) {
  const messages = [{ role: 'system', content: 'You help.' }, ...past]
  let reply = ''
  for await (const chunk of await openai.chat.completions.create({
    model: 'test-model',
    messages,
    stream: true,
  }))
    reply += chunk.choices[0]?.delta.content ?? ''
  return reply
}

export async function answer(thread) {
  const reply = await callModel(await history(thread))
  await append(thread, 'assistant', reply)
  return reply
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
