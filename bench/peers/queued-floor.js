/** The floor behind one pg-boss fetch loop, which each commit wakes. */
import { PgBoss } from 'pg-boss'
import { answer, append, databaseUrl, pool, replyTo, serve, tell } from './serving.js'

const boss = new PgBoss({ connectionString: databaseUrl, supervise: false, schedule: false })
await boss.start()
await boss.createQueue('turns')

async function run({ id, data: { thread } }) {
  const reply = await answer(thread)
  await boss.complete('turns', id)
  tell(thread, reply)
}

let wakes = 0
async function wake() {
  if (wakes++ > 0) return
  while (wakes > 0) {
    const seen = wakes
    for (const job of await boss.fetch('turns', { batchSize: 32 })) void run(job)
    wakes -= seen
  }
}

serve(async (thread, text) => {
  const reply = replyTo(thread)
  const client = await pool.connect()
  await client.query('begin')
  await append(thread, { role: 'user', content: text }, client)
  await boss.send('turns', { thread }, { db: { executeSql: (...query) => client.query(...query) } })
  await client.query('commit')
  client.release()
  void wake()
  return reply
})
