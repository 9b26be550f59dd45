/** Turnkeep beside its baselines, with a model that answers at once. docs/performance.md has the method. */
import assert from 'node:assert/strict'
import { mkdtempSync, rmSync } from 'node:fs'
import { Agent, request } from 'node:http'
import { availableParallelism, cpus, loadavg, tmpdir } from 'node:os'
import { join } from 'node:path'
import { text as readText } from 'node:stream/consumers'
import { Command, Option } from 'commander'
import { parseCount } from '../cli/src/flags.ts'
import { createDatabase, runSql, startPostgres } from '../tests/rig/postgres.ts'
import { CONVERSATIONS, type Exchange, type Figures, measure } from './measure.ts'
import { installPeers, type Started, startModel } from './processes.ts'
import { subjects } from './subjects.ts'

const names = Object.keys(subjects)
const { rounds, only } = new Command('npm run bench --')
  .option('--rounds <count>', 'each figure is the median of this many', parseCount, 3)
  .addOption(new Option('--only <subject...>', 'measure only these').choices(names).default(names, 'all'))
  .parse()
  .opts<{ rounds: number; only: string[] }>()

const agent = new Agent({ keepAlive: true })

/** On node:http, which takes less than `fetch` of the cores that the server needs. */
function through({ url, token }: { url: string; token: string }): Exchange {
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' }
  return async (user, content) => {
    const answer = await new Promise<string>((resolve, reject) => {
      request(`${url}/v1/chat/completions`, { agent, headers, method: 'POST' }, (response) =>
        resolve(readText(response)),
      )
        .on('error', reject)
        .end(JSON.stringify({ model: 'helper', user, messages: [{ role: 'user', content }] }))
    })
    assert.equal(JSON.parse(answer).choices?.[0].message.content, `re: ${content}`, answer)
  }
}

const printRow = (name: string, ...cells: string[]) =>
  console.log(name.padEnd(20) + cells.map((cell) => cell.padStart(22)).join(''))

function print(name: string, results: Figures[]): void {
  const cell = (figure: keyof Figures, digits: number) => {
    const sorted = results
      .map((each) => each[figure])
      .sort((a, b) => a - b)
      .map((value) => value.toFixed(digits))
    return `${sorted[sorted.length >> 1]} (${sorted[0]}–${sorted.at(-1)})`
  }
  printRow(name, cell('medianMs', 1), cell('p95Ms', 1), cell('perSecond', 0))
}

/** What has to be undone, the latest last. */
const undo: (() => unknown)[] = []
async function undoDownTo(length: number): Promise<void> {
  while (undo.length > length) await undo.pop()?.()
}

// PostgreSQL is in a session of its own, which a Ctrl-C does not reach.
let interrupted = false
const interrupt = () => {
  interrupted = true
}
process.on('SIGINT', interrupt).on('SIGTERM', interrupt)

async function keep(starting: Promise<Started>): Promise<Started> {
  const started = await starting
  undo.push(started.stop)
  if (interrupted) throw new Error('Interrupted')
  return started
}

try {
  if (only.includes('langgraph') || only.includes('dbos')) installPeers()
  console.log(`${availableParallelism()} cores (${cpus()[0]?.model}), Node ${process.version}`)
  console.log(`Load average at the start: ${loadavg()[0]?.toFixed(1)}`)

  const folder = mkdtempSync(join(tmpdir(), 'turnkeep-bench-'))
  undo.push(() => rmSync(folder, { recursive: true, force: true }))
  const { url: modelUrl } = await keep(startModel())
  const postgres = await startPostgres({ fsync: true })
  undo.push(postgres.remove)
  const [{ server_version: version }] = await runSql(postgres.adminUrl, 'show server_version')
  console.log(`PostgreSQL ${version}, fsync ${(await runSql(postgres.adminUrl, 'show fsync'))[0].fsync}`)

  const bench = { folder, modelUrl, keep, newDatabase: () => createDatabase(postgres.adminUrl) }
  const results = new Map(only.map((name): [string, Figures[]] => [name, []]))
  for (let round = 1; round <= rounds; round++) {
    console.log(`Round ${round} of ${rounds}`)
    for (const [name, figures] of results) {
      const before = undo.length
      figures.push(await measure(through(await subjects[name](bench))))
      await undoDownTo(before)
    }
  }

  console.log(`\nTimes are for one conversation, turns a second for ${CONVERSATIONS} at once.\n`)
  printRow('', 'Median, ms', 'p95, ms', 'Turns/s')
  for (const [name, figures] of results) print(name, figures)
} catch (error) {
  if (!interrupted) throw error
  process.exitCode = 130
} finally {
  await undoDownTo(0)
}
