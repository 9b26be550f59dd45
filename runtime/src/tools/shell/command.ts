/** Runs a command in a process group of its own, which outlives neither the command nor this process. */
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { constants } from 'node:os'
import type { ShellConfig } from '@turnkeep/contracts'
import type { Limit } from './limits.ts'
import { Output } from './output.ts'
import { watchUsage } from './usage.ts'

/** Descriptor 3 closes when this process ends, even by SIGKILL. A watcher then kills the group. */
const KILL_WITH_PARENT = '(read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 4>&- 5>&- & exec "$@" 3<&-'
/** A line on descriptor 4 tells a command that failed from a sandbox that never came up. */
const ANNOUNCE_START = 'echo >&4 && exec "$0" -c "$1" 4>&- 5>&- 2>&1'
/** Without a sandbox, a process can leave the group and keep the pipes open. */
const DRAIN_TIMEOUT_MS = 2000

/** Bubblewrap writes the id of the sandbox's first process here, as JSON. */
export const INFO_DESCRIPTOR = 5

export interface Launch {
  /** The program and arguments that go before the shell's. */
  sandbox: readonly string[]
  /** Only with a sandbox. */
  limits?: ShellConfig
  cwd: string
  env: Record<string, string>
}

export interface CommandResult {
  /** False means that none of the command ran, unless `killed` is true. */
  started: boolean
  killed: boolean
  /** The limit for which it was killed. */
  passedLimit: Limit | undefined
  exitCode: number
  output: string
}

/** Rejects only if no process was made. */
export async function runCommand(
  command: string,
  { sandbox, limits, cwd, env }: Launch,
  signal: AbortSignal,
): Promise<CommandResult> {
  signal.throwIfAborted()
  const shell = existsSync('/bin/bash') ? '/bin/bash' : '/bin/sh'
  // `detached` also takes the terminal away, so that a command cannot type into it.
  const child = spawn(
    '/bin/sh',
    ['-c', KILL_WITH_PARENT, 'sh', ...sandbox, '/bin/sh', '-c', ANNOUNCE_START, shell, command],
    {
      cwd,
      env,
      detached: true,
      stdio: ['ignore', 'pipe', 'pipe', 'pipe', 'pipe', 'pipe'],
    },
  )
  await once(child, 'spawn')
  const output = new Output()
  let [started, killed] = [false, false]
  const [, stdout, stderr, parentPipe, announcement] = child.stdio
  for (const stream of [stdout, stderr]) stream?.on('data', (chunk: Buffer) => output.add(chunk))
  let passedLimit: Limit | undefined
  const exited = new AbortController()
  const firstPid = new Promise<number>((resolve) => {
    let info = ''
    child.stdio.at(INFO_DESCRIPTOR)?.on('data', (chunk: Buffer) => {
      info += chunk
      const [, pid] = /"child-pid": (\d+)\D/.exec(info) ?? []
      if (pid) resolve(Number(pid))
    })
  })
  announcement?.once('data', async () => {
    started = true
    // Until now, the first process could still see the host's `/proc`.
    const limit = limits && (await watchUsage(await firstPid, limits, exited.signal))
    if (!limit || exited.signal.aborted) return
    passedLimit = limit
    stop()
  })

  function killGroup(): void {
    try {
      if (child.pid) process.kill(-child.pid, 'SIGKILL')
    } catch {
      // The group is gone already.
    }
  }
  function stop(): void {
    killed = true
    killGroup()
  }
  const closed = once(child, 'close')
  signal.addEventListener('abort', stop)
  if (signal.aborted) stop()
  await once(child, 'exit')
  exited.abort()
  signal.removeEventListener('abort', stop)
  killGroup()
  parentPipe?.destroy()
  const drain = setTimeout(() => {
    for (const stream of [stdout, stderr]) stream?.destroy()
  }, DRAIN_TIMEOUT_MS)
  await closed
  clearTimeout(drain)
  const exitCode = child.exitCode ?? 128 + constants.signals[child.signalCode ?? 'SIGKILL']
  return { started, killed, passedLimit, exitCode, output: output.text() }
}
