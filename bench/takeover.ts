/** How long a turn stands still when its node is signalled. docs/concepts/databases.md has the method. */
import assert from 'node:assert/strict'
import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { loadavg, tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { apiAt, SERVER_TOKEN } from '../tests/rig/api.ts'
import { configFor } from '../tests/rig/config.ts'
import { startModelServer } from '../tests/rig/model-server.ts'
import { freePort } from '../tests/rig/ports.ts'
import { createDatabase, startPostgres } from '../tests/rig/postgres.ts'
import { until } from '../tests/rig/until.ts'

const TRIALS = 5
const HEARTBEAT_MS = 2000

const folder = mkdtempSync(join(tmpdir(), 'turnkeep-bench-'))
const [model, postgres] = [await startModelServer(), await startPostgres({ fsync: true })]
writeFileSync(join(folder, 'turnkeep.yaml'), JSON.stringify(configFor(model)))
const children: ChildProcess[] = []

async function startNode(flags: string[]) {
  const bin = fileURLToPath(new URL('../dist/turnkeep.js', import.meta.url))
  const port = await freePort()
  const options = { cwd: folder, env: { TURNKEEP_TOKEN: SERVER_TOKEN }, stdio: 'ignore' } as const
  const child = spawn(process.execPath, [bin, 'serve', '--port', String(port), ...flags], options)
  children.push(child)
  const exited = once(child, 'exit')
  const api = apiAt(`http://127.0.0.1:${port}`)
  await until('the node is ready', () =>
    fetch(`${api.url}/readyz`).then(
      ({ ok }) => ok,
      () => false,
    ),
  )
  return { child, exited, api }
}

/** On PostgreSQL the successor is already running. On the embedded database it starts after the kill. */
async function measure(name: string, signal: NodeJS.Signals, flags: string[]): Promise<void> {
  const held = model.hold('hold')
  const seconds = []
  let owner = await startNode(flags)
  for (let trial = 0; trial < TRIALS; trial++) {
    const receipt = await owner.api.send('hold')
    await held.next()
    const standby = flags[0] === '--database-url' && (await startNode(flags))
    await sleep(Math.random() * HEARTBEAT_MS)
    const began = performance.now()
    owner.child.kill(signal)
    const successor = standby || (await owner.exited.then(() => startNode(flags)))
    const call = await held.next()
    seconds.push((performance.now() - began) / 1000)
    owner.child.kill('SIGKILL')
    call.reply()
    assert.equal((await successor.api.settled(receipt)).reply, 're: hold')
    owner = successor
  }
  owner.child.kill('SIGTERM')
  await owner.exited
  const sorted = seconds.sort((a, b) => a - b).map((value) => value.toFixed(2))
  console.log(`${name}, ${signal}: ${sorted.join(' ')} s (load ${loadavg()[0]?.toFixed(1)})`)
}

// A Ctrl-C does not reach PostgreSQL, so this process has to outlive it and clean up.
const interrupted = once(process, 'SIGINT')

async function measureAll(): Promise<void> {
  for (const signal of ['SIGTERM', 'SIGKILL', 'SIGSTOP'] as const)
    await measure('PostgreSQL', signal, ['--database-url', await createDatabase(postgres.adminUrl)])
  await measure('Embedded database', 'SIGKILL', ['--data-dir', 'data'])
}

try {
  await Promise.race([measureAll(), interrupted])
} finally {
  for (const child of children) child.kill('SIGKILL')
  await Promise.all([postgres.remove(), model.close()])
  rmSync(folder, { recursive: true, force: true, maxRetries: 3 })
}
process.exit()
