/** The built product as real processes. Whatever a test starts is killed when it ends. */
import { spawn } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { DatabaseLocation } from '@turnkeep/db'
import { onTestFinished } from 'vitest'
import { apiAt, SERVER_TOKEN } from './api.ts'
import { scratchFolder } from './databases.ts'
import { NODE_FLAGS } from './node-flags.ts'
import { until } from './until.ts'

export const BIN = fileURLToPath(new URL('../../dist/turnkeep.js', import.meta.url))

export interface RunOptions {
  cwd?: string
  /** The process gets these and PATH, and nothing else of the test's environment. */
  env?: Record<string, string | undefined>
  /** A concurrent test must give its context's own `onTestFinished`. */
  onFinished?: typeof onTestFinished
}

export function runTurnkeep(args: string[], options: RunOptions = {}) {
  const { cwd = scratchFolder(), env = {}, onFinished = onTestFinished } = options
  const child = spawn(process.execPath, [...NODE_FLAGS, BIN, ...args], {
    cwd,
    env: { PATH: process.env.PATH, ...env },
  })
  const output = { stdout: '', stderr: '' }
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text
    })
  }
  /** Resolves with the exit code, or null after a signal. */
  const exited = new Promise<number | null>((resolve) => child.on('close', resolve))
  const end = (signal: NodeJS.Signals) => {
    child.kill(signal)
    return exited
  }
  onFinished(async () => void (await end('SIGKILL')))
  return { child, cwd, output, exited, end }
}

export interface SpawnOptions extends RunOptions {
  role?: string
  port?: number
  /** More flags for `serve`. */
  args?: string[]
}

/** Starts `turnkeep serve` and waits until it is ready. */
export async function spawnNode(database: DatabaseLocation, config: object, options: SpawnOptions = {}) {
  const { role = 'all', port = 0, cwd = scratchFolder(), env } = options
  writeFileSync(join(cwd, 'turnkeep.yaml'), JSON.stringify(config))
  const where = 'url' in database ? ['--database-url', database.url] : ['--data-dir', database.dataDir]
  const args = ['serve', '--role', role, '--port', String(port), ...where, ...(options.args ?? [])]
  const node = runTurnkeep(args, { ...options, cwd, env: { TURNKEEP_TOKEN: SERVER_TOKEN, ...env } })
  const logs = () =>
    node.output.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line))
  const { url } = await until('the node is ready', () => {
    if (node.child.exitCode !== null) throw new Error(`The node exited: ${node.output.stderr}`)
    return logs().find((line) => line.msg === 'Ready')
  })
  return { ...node, url: url as string, logs, api: apiAt(url) }
}
