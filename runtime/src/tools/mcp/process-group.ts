/** A server runs in a process group of its own, so that what a wrapper such as npx or sh started ends with it. */
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process'
import { withTimeout } from './with-timeout.ts'

const HAS_GROUPS = process.platform !== 'win32'
const WAIT_AFTER_EOF_MS = 1000
const WAIT_AFTER_SIGNAL_MS = 2000
/** A shell script that kills the group when its stdin closes. The kernel closes that pipe however Turnkeep dies. */
const WATCHDOG = 'read _; kill -s TERM -- "-$1" && sleep 2 && kill -s KILL -- "-$1"'

export interface ProcessGroup {
  child: ChildProcessWithoutNullStreams
  /** Closes the server's stdin, then sends SIGTERM, then SIGKILL. Resolves once all its output has been read. */
  end(): Promise<void>
}

function startWatchdog(group: number): () => void {
  const watchdog = spawn('/bin/sh', ['-c', WATCHDOG, 'turnkeep-watchdog', String(group)], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    env: { PATH: process.env.PATH },
  })
  // In a container image without a shell, the server runs without a watchdog.
  watchdog.on('error', () => {})
  return () => void watchdog.kill('SIGKILL')
}

export function startGroup(
  command: string,
  args: readonly string[],
  options: { cwd: string; env: Record<string, string> },
): ProcessGroup {
  const child = spawn(command, args, { ...options, detached: HAS_GROUPS, windowsHide: true })
  const { pid } = child
  if (pid === undefined) return { child, end: async () => {} }
  const stopWatchdog = HAS_GROUPS ? startWatchdog(pid) : undefined
  const exited = new Promise((resolve) => child.once('exit', resolve))
  const closed = new Promise((resolve) => child.once('close', resolve))

  const signal = (name: NodeJS.Signals): void => {
    try {
      process.kill(HAS_GROUPS ? -pid : pid, name)
    } catch {
      // Nothing is left of the group.
    }
  }
  return {
    child,
    async end() {
      child.stdin.end()
      await withTimeout(WAIT_AFTER_EOF_MS, exited)
      signal('SIGTERM')
      await withTimeout(WAIT_AFTER_SIGNAL_MS, closed)
      signal('SIGKILL')
      await withTimeout(WAIT_AFTER_SIGNAL_MS, closed)
      stopWatchdog?.()
      // A process that left the group may still have these pipes open.
      for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy()
    },
  }
}
