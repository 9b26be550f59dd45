/** The built product as processes that can be ended and started again at the same address. */
import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, openSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { SERVER_TOKEN } from '../rig/api.ts'
import { freePort } from '../rig/ports.ts'
import { until } from '../rig/until.ts'
import { startLink } from './link.ts'

export interface NodeOptions {
  bin: string
  /** Holds the config, and gets the logs. */
  folder: string
  databaseUrl: string
  onSurprise(what: string): void
}

export async function startChaosNode(name: string, role: string, options: NodeOptions) {
  const { bin, folder, databaseUrl, onSurprise } = options
  const [port, link] = [await freePort(), await startLink(databaseUrl)]
  const url = `http://127.0.0.1:${port}`
  const args = [bin, 'serve', '--role', role, '--port', String(port), '--database-url', link.url]
  const env = { PATH: process.env.PATH, TURNKEEP_TOKEN: SERVER_TOKEN }
  const logFile = join(folder, `${name}.log`)
  let isUp = false
  let child: ChildProcess
  let exited: Promise<unknown>

  const isReady = () =>
    fetch(`${url}/readyz`, { signal: AbortSignal.timeout(2000) }).then(
      async (response) => Boolean(await response.text()) && response.ok,
      () => false,
    )
  const hasEnded = () => child.exitCode !== null || child.signalCode !== null

  /** As a supervisor does, it tries again if the node cannot reach its database while it starts. */
  async function start() {
    do {
      const log = openSync(logFile, 'a')
      child = spawn(process.execPath, [...args, '--data-dir', name], {
        cwd: folder,
        env,
        stdio: ['ignore', log, log],
      })
      closeSync(log)
      exited = once(child, 'exit')
      await until(`${name} is ready`, async () => hasEnded() || (await isReady()), 120_000)
    } while (hasEnded())
    isUp = true
    child.on('exit', (code) => onSurprise(`${name} ended by itself, with ${code}`))
  }

  async function end(signal: NodeJS.Signals) {
    isUp = false
    if (hasEnded()) return
    exited = once(child.removeAllListeners('exit'), 'exit')
    child.kill(signal)
    await exited
  }

  /** Tells what has happened since this call. */
  function watchLog(text: string) {
    const [from, watched] = [statSync(logFile).size, child]
    return {
      hasLogged: () => statSync(logFile).size > from && readFileSync(logFile).includes(text, from),
      wasRestarted: () => child !== watched,
    }
  }

  return {
    name,
    role,
    url,
    link,
    start,
    end,
    isReady,
    /** It has started and has not been told to end. It may be frozen or cut off. */
    isUp: () => isUp,
    watchLog,
    signal: (signal: 'SIGSTOP' | 'SIGCONT') => void child.kill(signal),
    close: () => (child ? end('SIGKILL') : Promise.resolve()).then(link.close),
  }
}

export type ChaosNode = Awaited<ReturnType<typeof startChaosNode>>
