/** A server runs in a process group of its own, so that what a wrapper such as npx or sh started ends with it. */
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process'
import { within } from './within.ts'

const HAS_GROUPS = process.platform !== 'win32'
const AFTER_EOF_MS = 1000
const AFTER_SIGNAL_MS = 2000
/** Its input is a pipe from this process, which the kernel closes however this process dies. */
const WATCHDOG = 'read _; kill -s TERM -- "-$1" && sleep 2 && kill -s KILL -- "-$1"'

export interface ProcessGroup {
  child: ChildProcessWithoutNullStreams
  /** Closes its input, then sends SIGTERM, then SIGKILL. All of its output has been read by the end. */
  end(): Promise<void>
}

function watchOver(group: number): () => void {
  const watchdog = spawn('/bin/sh', ['-c', WATCHDOG, 'turnkeep-watchdog', String(group)], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    env: { PATH: process.env.PATH },
  })
  // An image without a shell goes without one.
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
  const dismissWatchdog = HAS_GROUPS ? watchOver(pid) : undefined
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
      await within(AFTER_EOF_MS, exited)
      signal('SIGTERM')
      await within(AFTER_SIGNAL_MS, closed)
      signal('SIGKILL')
      await within(AFTER_SIGNAL_MS, closed)
      dismissWatchdog?.()
      // A process that left the group may still hold these.
      for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy()
    },
  }
}
