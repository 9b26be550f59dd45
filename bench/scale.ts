/** Whether a turn slows down with what is stored. Each case has its own database and process. */
import assert from 'node:assert/strict'
import { text as readText } from 'node:stream/consumers'
import { runSql } from '../tests/rig/postgres.ts'
import { complete, type Target, through } from './client.ts'
import { copyConversation, lengthen, settleDown } from './copies.ts'
import { converse, median, printRow } from './measure.ts'
import { runBench } from './setting.ts'
import { turnkeep } from './subjects.ts'

const ROUNDS = 15
const WARM_UP_ROUNDS = 5
const TURNS = 30
const USER = 'measured'

async function say(node: Target, user: string, text: string): Promise<string> {
  const response = await complete(node, user, text)
  await readText(response)
  return String(response.headers['x-conversation-id'])
}

const count = async (url: string, rows: string): Promise<number> =>
  (await runSql(url, `select count(*)::integer from turnkeep.${rows}`))[0].count

const cases: Record<string, (node: Target, url: string) => Promise<void>> = {
  'Nothing else stored': async () => {},

  async '100,000 events behind'(node, url) {
    await converse(through(node), 10, USER)
    await lengthen(url, await say(node, USER, 'hello'), 100_000)
    assert.ok((await count(url, 'events')) >= 100_000)
  },

  async '1,000,000 events elsewhere'(node, url) {
    await converse(through(node), 15, 'other')
    const id = await say(node, 'other', 'hello')
    await copyConversation(url, id, Math.ceil(1_000_000 / (await count(url, 'events'))))
    assert.ok((await count(url, 'events')) >= 1_000_000)
  },

  async '50,000 turns parked'(node, url) {
    await copyConversation(url, await say(node, 'other', 'park'), 49_999)
    assert.equal(await count(url, `turns where status = 'waiting'`), 50_000)
  },
}

await runBench(async (bench) => {
  const nodes = []
  for (const [name, fill] of Object.entries(cases)) {
    console.log(`Preparing: ${name}`)
    const databaseUrl = await bench.newDatabase()
    const node = await turnkeep(bench, { databaseUrl })
    await fill(node, databaseUrl)
    await settleDown(databaseUrl)
    nodes.push({ name, node, medians: [] as number[] })
  }
  for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
    for (const { node, medians } of nodes) {
      const times = await converse(through(node), TURNS, USER)
      if (round >= 0) medians.push(median(times))
      // So that every round's prompts are as long.
      await say(node, USER, '/compact')
    }
  }
  const plain = median(nodes[0].medians)
  printRow('', 'Median, ms', 'Times the first')
  for (const { name, medians } of nodes)
    printRow(name, median(medians).toFixed(1), (median(medians) / plain).toFixed(2))
})
