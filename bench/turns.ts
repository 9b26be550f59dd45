/** What a turn adds to a model that answers at once. docs/performance.md has the method. */
import assert from 'node:assert/strict'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { Agent, request } from 'node:http'
import { availableParallelism, cpus, loadavg, tmpdir } from 'node:os'
import { join } from 'node:path'
import { text as readText } from 'node:stream/consumers'
import { SERVER_TOKEN } from '../tests/rig/api.ts'
import { configFor } from '../tests/rig/config.ts'
import { createDatabase, findPostgres, runSql, startPostgres } from '../tests/rig/postgres.ts'
import { CONVERSATIONS, type Exchange, type Figures, measure } from './measure.ts'
import { type Started, startModel, startTurnkeep } from './processes.ts'

const agent = new Agent({ keepAlive: true })

/** On node:http, which takes less than `fetch` of the cores that the server needs. */
function call(url: string, body?: object): Promise<string> {
  const headers = { authorization: `Bearer ${SERVER_TOKEN}`, 'content-type': 'application/json' }
  return new Promise((resolve, reject) => {
    request(url, { agent, headers, method: body ? 'POST' : 'GET' }, (response) => {
      readText(response).then((text) => {
        if (Number(response.statusCode) < 300) resolve(text)
        else reject(new Error(`${url} answered ${response.statusCode}: ${text}`))
      }, reject)
    })
      .on('error', reject)
      .end(JSON.stringify(body))
  })
}

function directly({ url }: Started): Exchange {
  return async (_thread, content) => {
    const body = { model: 'test-model', stream: true, messages: [{ role: 'user', content }] }
    assert.ok((await call(`${url}/chat/completions`, body)).includes(`"re: ${content}"`))
  }
}

function through({ url }: Started): Exchange {
  return async (thread, text) => {
    const { turnId } = JSON.parse(await call(`${url}/api/v1/messages`, { thread, text }))
    const { reply } = JSON.parse(await call(`${url}/api/v1/turns/${turnId}?wait=60`))
    assert.equal(reply, `re: ${text}`)
  }
}

const printRow = (name: string, ...cells: string[]) =>
  console.log(name.padEnd(34) + cells.map((cell) => cell.padStart(12)).join(''))

function print(name: string, { medianMs, p95Ms, perSecond }: Figures, baseline?: Figures): void {
  const ms = (value: number) => `${value.toFixed(1)} ms`
  printRow(
    name,
    ms(medianMs),
    ms(p95Ms),
    baseline ? ms(medianMs - baseline.medianMs) : '',
    perSecond.toFixed(0),
  )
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

try {
  console.log(`${availableParallelism()} cores (${cpus()[0]?.model}), Node ${process.version}`)
  console.log(`Load average at the start: ${loadavg()[0]?.toFixed(1)}`)

  const folder = mkdtempSync(join(tmpdir(), 'turnkeep-bench-'))
  undo.push(() => rmSync(folder, { recursive: true, force: true }))
  const model = await startModel()
  undo.push(model.stop)
  writeFileSync(join(folder, 'turnkeep.yaml'), JSON.stringify(configFor({ baseUrl: model.url })))

  /** Each setup is its processes' flags. The last one takes the requests. */
  const setups: Record<string, string[][]> = {}
  if (findPostgres()) {
    const postgres = await startPostgres({ fsync: true })
    undo.push(postgres.remove)
    const [{ server_version: version }] = await runSql(postgres.adminUrl, 'show server_version')
    const [{ fsync }] = await runSql(postgres.adminUrl, 'show fsync')
    console.log(`PostgreSQL ${version}, fsync ${fsync}`)
    const database = async () => ['--database-url', await createDatabase(postgres.adminUrl)]
    setups['PostgreSQL, one process'] = [await database()]
    const common = await database()
    setups['PostgreSQL, gateway and runtime'] = ['runtime', 'gateway'].map((role) => [
      ...common,
      '--role',
      role,
    ])
  } else {
    console.log('PostgreSQL 15 or later is not installed, so it is left out.')
  }
  setups['Embedded database'] = [['--data-dir', 'data']]

  console.log(`\nTimes are for one conversation, turns a second for ${CONVERSATIONS} at once.\n`)
  printRow('', 'Median', 'p95', 'Added', 'Turns/s')
  const baseline = await measure(directly(model))
  print('The model server alone', baseline)

  for (const [name, processes] of Object.entries(setups)) {
    const before = undo.length
    const nodes: Started[] = []
    for (const flags of processes) {
      if (interrupted) throw new Error('Interrupted')
      const node = await startTurnkeep(folder, ...flags)
      undo.push(node.stop)
      nodes.unshift(node)
    }
    if (nodes[0]) print(name, await measure(through(nodes[0])), baseline)
    await undoDownTo(before)
  }
} catch (error) {
  if (!interrupted) throw error
  process.exitCode = 130
} finally {
  await undoDownTo(0)
}
