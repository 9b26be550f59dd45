/** How soon the built product is ready, and what it costs while idle. It reads /proc, so it needs Linux. */
import assert from 'node:assert/strict'
import { type ChildProcess, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { loadavg, tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { apiAt, SERVER_TOKEN } from '../tests/rig/api.ts'
import { configFor } from '../tests/rig/config.ts'
import { startModelServer } from '../tests/rig/model-server.ts'
import { createDatabase, startPostgres } from '../tests/rig/postgres.ts'
import { cpuSeconds, residentMb } from './usage.ts'

const COMMAND_ROUNDS = 21
const START_ROUNDS = 5
const LONG_ROUNDS = 3
const SETTLING_MS = 30_000
const IDLE_MS = 30_000

const BIN = fileURLToPath(new URL('../dist/turnkeep.js', import.meta.url))
const folder = mkdtempSync(join(tmpdir(), 'turnkeep-bench-'))
const options = { cwd: folder, env: { TURNKEEP_TOKEN: SERVER_TOKEN } }
const [model, postgres] = [await startModelServer(), await startPostgres({ fsync: true })]
writeFileSync(join(folder, 'turnkeep.yaml'), JSON.stringify(configFor(model)))
const children: ChildProcess[] = []

function report(name: string, unit: string, figures: number[], digits = 0): void {
  const sorted = figures.toSorted((a, b) => a - b).map((figure) => figure.toFixed(digits))
  const median = sorted[Math.floor(sorted.length / 2)]
  console.log(
    `${name.padEnd(40)}${median} ${unit} (${sorted[0]} to ${sorted.at(-1)}, ${sorted.length} rounds)`,
  )
}

async function inRounds<T>(rounds: number, round: () => T | Promise<T>): Promise<T[]> {
  const results: T[] = []
  while (results.length < rounds) results.push(await round())
  return results
}

function timeCommand(...args: string[]): number {
  const began = performance.now()
  assert.equal(spawnSync(process.execPath, args, options).status, 0)
  return performance.now() - began
}

/** Timed from the spawn until `/readyz` has said yes. Then it must answer a message. */
async function serve(flags: string[]): Promise<{ readyMs: number; pid: number; stop(): Promise<unknown> }> {
  const began = performance.now()
  const child = spawn(process.execPath, [BIN, 'serve', '--port', '0', ...flags], options)
  children.push(child)
  const exited = once(child, 'close')
  for await (const line of createInterface(child.stdout)) {
    const { msg, url } = JSON.parse(line)
    if (msg !== 'Ready') continue
    assert((await fetch(`${url}/readyz`)).ok && child.pid)
    const readyMs = performance.now() - began
    assert.equal((await apiAt(url).ask('hello')).reply, 're: hello')
    return { readyMs, pid: child.pid, stop: async () => child.kill() && exited }
  }
  throw new Error(`The server exited: ${child.stderr.read()}`)
}

async function timeStart(flags: string[]): Promise<number> {
  const { readyMs, stop } = await serve(flags)
  await stop()
  return readyMs
}

async function measureStarts(name: string, newDatabase: () => Promise<string[]>): Promise<void> {
  let flags: string[] = []
  const firstStarts = await inRounds(LONG_ROUNDS, async () => {
    flags = await newDatabase()
    return timeStart(flags)
  })
  report(`${name}, first start`, 'ms', firstStarts)
  report(`${name}, later starts`, 'ms', await inRounds(START_ROUNDS, () => timeStart(flags)))
}

/** The rounds idle side by side, each on a database of its own. */
async function measureIdle(name: string, newDatabase: () => Promise<string[]>): Promise<void> {
  const servers = await inRounds(LONG_ROUNDS, async () => serve(await newDatabase()))
  await sleep(SETTLING_MS)
  const shares = await Promise.all(
    servers.map(async ({ pid }) => {
      const before = cpuSeconds(pid)
      await sleep(IDLE_MS)
      return ((cpuSeconds(pid) - before) / (IDLE_MS / 1000)) * 100
    }),
  )
  const memories = servers.map(({ pid }) => residentMb(pid))
  report(`${name}, idle: processor`, '% of a core', shares, 2)
  report(`${name}, idle: resident memory`, 'MB', memories)
  await Promise.all(servers.map(({ stop }) => stop()))
}

const onPostgres = async (): Promise<string[]> => ['--database-url', await createDatabase(postgres.adminUrl)]
const embedded = async (): Promise<string[]> => ['--data-dir', mkdtempSync(join(folder, 'data-'))]

try {
  console.log(`Node ${process.version}, load ${loadavg()[0]?.toFixed(1)}`)
  report('Node alone', 'ms', await inRounds(COMMAND_ROUNDS, () => timeCommand('--eval', '0')))
  report('turnkeep --help', 'ms', await inRounds(COMMAND_ROUNDS, () => timeCommand(BIN, '--help')))
  await measureStarts('PostgreSQL', onPostgres)
  await measureStarts('Embedded', embedded)
  await measureIdle('PostgreSQL', onPostgres)
} finally {
  for (const child of children) child.kill('SIGKILL')
  await Promise.all([model.close(), postgres.remove()])
  rmSync(folder, { recursive: true, force: true })
}
