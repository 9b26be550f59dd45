/** Adds up what a sandbox's processes use, from the sandbox's own `/proc`, which lists just those. */
import { readdir, readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { ShellConfig } from '@turnkeep/contracts'
import { cpuTimeOf, type Limit } from './limits.ts'

const INTERVAL_MS = 100
/** Linux reports CPU time in hundredths of a second. */
const TICK_MS = 10

interface ProcessUsage {
  folder: string
  threads: number
  /** With that of its children that have ended. */
  cpuMs: number
  /** Pages that it shares with other processes count in full. */
  memoryBytes: number
}

const sum = (numbers: number[]): number => numbers.reduce((total, each) => total + each, 0)

/** Empty if the process has ended. */
const readOrNothing = (folder: string, name: string): Promise<string> =>
  readFile(join(folder, name), 'utf8').catch(() => '')

const field = (text: string, name: string): number =>
  Number(new RegExp(`^${name}:\\s*(\\d+)`, 'm').exec(text)?.[1] ?? 0)

async function readUsage(folder: string): Promise<ProcessUsage> {
  const [stat, status] = await Promise.all([readOrNothing(folder, 'stat'), readOrNothing(folder, 'status')])
  // The fields from `utime` to `cstime`. They follow the program's name, which can hold anything.
  const ticks = stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ')
    .slice(11, 15)
  return {
    folder,
    threads: field(status, 'Threads'),
    cpuMs: sum(ticks.map(Number)) * TICK_MS,
    memoryBytes: (field(status, 'RssAnon') + field(status, 'RssShmem')) * 1024,
  }
}

/** Divides each shared page among its processes. This is slow, and a process can forbid it. */
async function shareOfMemory({ folder, memoryBytes }: ProcessUsage): Promise<number> {
  const rollup = await readOrNothing(folder, 'smaps_rollup')
  if (rollup.includes('Pss_Anon')) return (field(rollup, 'Pss_Anon') + field(rollup, 'Pss_Shmem')) * 1024
  return memoryBytes > 0 ? (await readUsage(folder)).memoryBytes : 0
}

async function findPassedLimit(proc: string, settings: ShellConfig): Promise<Limit | undefined> {
  const pids = (await readdir(proc).catch(() => [])).filter((name) => /^\d+$/.test(name))
  // The first process is the sandbox's own.
  if (pids.length - 1 > settings.processes) return 'processes'
  const all = await Promise.all(pids.map((pid) => readUsage(join(proc, pid))))
  if (sum(all.map(({ threads }) => threads)) - 1 > settings.processes) return 'processes'
  if (sum(all.map(({ cpuMs }) => cpuMs)) > cpuTimeOf(settings)) return 'cpuTime'
  if (sum(all.map(({ memoryBytes }) => memoryBytes)) <= settings.memoryBytes) return undefined
  return sum(await Promise.all(all.map(shareOfMemory))) > settings.memoryBytes ? 'memory' : undefined
}

/** Resolves with the first limit that is passed, or with undefined once `ended` is aborted. */
export async function watchUsage(
  firstPid: number,
  settings: ShellConfig,
  ended: AbortSignal,
): Promise<Limit | undefined> {
  while (await sleep(INTERVAL_MS, true, { signal: ended }).catch(() => false)) {
    const limit = await findPassedLimit(`/proc/${firstPid}/root/proc`, settings)
    if (limit) return limit
  }
  return undefined
}
