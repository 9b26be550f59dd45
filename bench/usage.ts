/** What a process takes of the machine, as Linux reports it. */
import { readFileSync } from 'node:fs'

const TICKS_PER_SECOND = 100

function megabytes(pid: number, field: string): number {
  const line = new RegExp(`^${field}:\\s+(\\d+) kB`, 'm').exec(readFileSync(`/proc/${pid}/status`, 'utf8'))
  return (Number(line?.[1]) * 1024) / 1e6
}

export const residentMb = (pid: number): number => megabytes(pid, 'VmRSS')
export const peakMb = (pid: number): number => megabytes(pid, 'VmHWM')

export function cpuSeconds(pid: number): number {
  const afterName = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)?.split(' ') ?? []
  return (Number(afterName[11]) + Number(afterName[12])) / TICKS_PER_SECOND
}
