/**
 * What one command may use, and how the model is told. The kernel holds each process to these limits. It does not add
 * up a command's processes, and it exempts root from the limit on their number, so `usage.ts` watches the totals too.
 */
import { constants } from 'node:os'
import { formatDuration, type ShellConfig } from '@turnkeep/contracts'

export type Limit = 'memory' | 'processes' | 'cpuTime' | 'file' | 'tmp'

/** So that a command which keeps every core busy does not starve the node. */
const NICENESS = 10
/** One for the sandbox's own first process, and one so that the watcher can see the limit passed. */
const SPARE_PROCESSES = 2

export function cpuTimeOf({ cpuTime, timeout }: ShellConfig): number {
  return cpuTime ?? 2 * timeout
}

/** The programs that set the limits inside the sandbox, where a process is counted apart from its user's others. */
export function limitArguments(settings: ShellConfig): string[] {
  const cpuSeconds = Math.ceil(cpuTimeOf(settings) / 1000)
  return [
    '/usr/bin/prlimit',
    // A limit on the address space would keep Node and Java from starting, since they reserve far more than they use.
    `--data=${settings.memoryBytes}`,
    `--nproc=${settings.processes + SPARE_PROCESSES}`,
    `--cpu=${cpuSeconds + 1}:${cpuSeconds + 2}`,
    `--fsize=${settings.fileBytes}`,
    '--core=0',
    ...['--', '/usr/bin/nice', '-n', String(NICENESS)],
  ]
}

function formatBytes(bytes: number): string {
  if (bytes % 2 ** 30 === 0) return `${bytes / 2 ** 30} GiB`
  return bytes % 2 ** 20 === 0 ? `${bytes / 2 ** 20} MiB` : `${bytes} bytes`
}

/** Words that can follow "a command may use". */
export function describeLimits(settings: ShellConfig): Record<Limit, string> {
  return {
    memory: `${formatBytes(settings.memoryBytes)} of memory`,
    processes: `${settings.processes} processes and threads at a time`,
    cpuTime: `${formatDuration(cpuTimeOf(settings))} of CPU time`,
    file: `${formatBytes(settings.fileBytes)} for one file`,
    tmp: `${formatBytes(settings.tmpBytes)} in each of /tmp and /dev/shm`,
  }
}

/** When the kernel refuses something, only the program learns of it. These are the common ways of reporting that. */
const ERRORS: [Limit, RegExp][] = [
  [
    'memory',
    /cannot allocate|out of memory|memory exhausted|MemoryError|bad_alloc|allocation (of \d+ bytes )?failed/i,
  ],
  ['processes', /Resource temporarily unavailable|cannot fork|can't start new thread|EAGAIN/i],
  ['cpuTime', /CPU time limit exceeded/],
  ['file', /File size limit exceeded|File too large/i],
  ['tmp', /No space left on device/i],
]

const SIGNALS: Partial<Record<Limit, number>> = {
  cpuTime: constants.signals.SIGXCPU,
  file: constants.signals.SIGXFSZ,
}

/** A line for each limit that the command seems to have met. */
export function limitNotes(settings: ShellConfig, exitCode: number, output: string): string[] {
  const limits = describeLimits(settings)
  return ERRORS.filter(([limit, error]) => exitCode - 128 === SIGNALS[limit] || error.test(output)).map(
    ([limit]) => `[The sandbox’s limit can cause this error: a command may use ${limits[limit]}.]`,
  )
}
