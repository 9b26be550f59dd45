/** What 1,200 granted tools add to a turn and to its prompt. docs/concepts/performance.md has the method. */
import assert from 'node:assert/strict'
import { mkdtempSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { tokensIn } from '../runtime/src/context/tokens.ts'
import { apiAt } from '../tests/rig/api.ts'
import { configFor } from '../tests/rig/config.ts'
import { through } from './client.ts'
import { converse, median, printRow } from './measure.ts'
import { startTurnkeep } from './processes.ts'
import { type Bench, runBench } from './setting.ts'

const WARM_UP_TURNS = 200
const ROUNDS = 15
const TURNS_EACH = 20
const AIMS = { ms: 5, tokens: 4000 }
/** Large enough that the compact list takes all the room that it ever gets. */
const WINDOW = 200_000

const SERVICES = ['crm', 'hr', 'git', 'billing', 'desk', 'wiki', 'cloud', 'shop']
const VERBS = ['list', 'get', 'create', 'update', 'delete', 'archive']
const NOUNS =
  `Account Address Attachment Budget Comment Contact Contract Customer Deal Device Document Event Group
  Invoice Label Member Milestone Order Payment Project Report Role Schedule Ticket Webhook`.split(/\s+/)

function toolOf(service: string, verb: string, noun: string): [string, object] {
  const field = (what: string) => ({ type: 'string', description: `The ${what} of the ${noun}.` })
  const properties = { id: field('id'), owner: field('owner'), status: field('status'), note: field('note') }
  const description = `Lets the caller ${verb} a ${noun} in ${service}. It answers with the record as JSON, or with an error that names the field at fault.`
  // No turn of the benchmark calls one.
  const url = 'http://127.0.0.1:1/'
  return [
    `${service}_${verb}${noun}`,
    { type: 'http', url, description, input: { type: 'object', properties } },
  ]
}

const manyTools = SERVICES.flatMap((service) =>
  VERBS.flatMap((verb) => NOUNS.map((noun) => toolOf(service, verb, noun))),
)

async function start(bench: Bench, tools: [string, object][]) {
  const folder = mkdtempSync(join(bench.folder, 'node-'))
  const grants = tools.length > 0 ? { allow: SERVICES.map((name) => `${name}_*`), ask: ['*_delete*'] } : {}
  const parts = {
    agents: { helper: { contextWindow: WINDOW, tools: grants } },
    tools: Object.fromEntries(tools),
    limits: { requestsPerMinute: 1e6 },
  }
  writeFileSync(join(folder, 'turnkeep.yaml'), JSON.stringify(configFor({ baseUrl: bench.modelUrl }, parts)))
  const { url } = await bench.keep(startTurnkeep(folder, '--database-url', await bench.newDatabase()))
  const api = apiAt(url)
  const exchange = through({ url, token: (await api.as('app')).token })
  await converse(exchange, WARM_UP_TURNS)
  return { api, exchange, count: tools.length, medians: [] as number[] }
}

/** Of the instructions and tools that a turn's model call was really sent. */
async function fixedTokens(api: ReturnType<typeof apiAt>): Promise<number> {
  const turn = await api.ask('hello')
  const [call] = (await api.ok('GET', `/turns/${turn.id}/calls`)).items
  const { instructions, tools } = await api.ok('GET', `/turns/${turn.id}/calls/${call.id}/prompt`)
  return tokensIn(instructions + JSON.stringify(tools))
}

await runBench(async (bench) => {
  const [none, many] = [await start(bench, []), await start(bench, manyTools)]
  for (let round = 0; round < ROUNDS; round++)
    for (const { exchange, medians } of round % 2 ? [none, many] : [many, none])
      medians.push(median(await converse(exchange, TURNS_EACH)))

  const { reply } = await many.api.ask('find archive an invoice in billing')
  assert.match(reply, /^re: \{"name":"billing_archiveInvoice"/)

  const tokens = [await fixedTokens(none.api), await fixedTokens(many.api)] as const
  const differences = many.medians.map((ms, round) => ms - (none.medians[round] ?? Number.NaN))
  const added = { ms: median(differences), tokens: tokens[1] - tokens[0] }
  printRow('Granted tools', 'Median, ms', 'Tokens')
  for (const [index, { count, medians }] of [none, many].entries())
    printRow(String(count), median(medians).toFixed(1), String(tokens[index]))
  printRow('Added', added.ms.toFixed(1), String(added.tokens))
  printRow(
    'Range of the rounds',
    `${Math.min(...differences).toFixed(1)} to ${Math.max(...differences).toFixed(1)}`,
  )
  printRow('Aim: under', String(AIMS.ms), String(AIMS.tokens))
  const whole = manyTools.map(([name, { description, input }]) => ({ name, description, input }))
  console.log(`Declaring them all would take ${tokensIn(JSON.stringify(whole))} tokens.`)
  if (!(added.ms < AIMS.ms && added.tokens < AIMS.tokens)) process.exitCode = 1
})
