import { randomUUID } from 'node:crypto'
import type { Exchange } from './client.ts'
import { cpuSeconds } from './usage.ts'

export interface CallUsage {
  medianMs: number
  p95Ms: number
  perSecond: number
  /** Of the subject's own processes for one turn under load, in all their threads. */
  cpuMs: number
}

export const CONVERSATIONS = 16
const TURNS_ALONE = 100
const TURNS_EACH = 30

export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1] ?? Number.NaN
}

export const median = (values: readonly number[]): number => percentile(values, 0.5)

export const printRow = (name: string, ...cells: string[]): void =>
  console.log(name.padEnd(28) + cells.map((cell) => cell.padStart(20)).join(''))

/** The time of each turn. */
export async function converse(
  exchange: Exchange,
  turns: number,
  user: string = randomUUID(),
): Promise<number[]> {
  const times = []
  for (let turn = 0; turn < turns; turn++) {
    const began = performance.now()
    await exchange(user, `message ${turn}`)
    times.push(performance.now() - began)
  }
  return times
}

const together = (exchange: Exchange) =>
  Promise.all(Array.from({ length: CONVERSATIONS }, () => converse(exchange, TURNS_EACH)))

export const WARM_UP_TURNS = 960

/** Gives the JavaScript engine time to compile what a turn runs. */
export async function warmUp(exchange: Exchange, turns = WARM_UP_TURNS): Promise<void> {
  for (let done = 0; done < turns; done += CONVERSATIONS * TURNS_EACH) await together(exchange)
}

export async function measure(exchange: Exchange, pids: readonly number[]): Promise<CallUsage> {
  const cpuUsed = () => pids.reduce((seconds, pid) => seconds + cpuSeconds(pid), 0)
  const times = await converse(exchange, TURNS_ALONE)
  const [began, cpuBefore] = [performance.now(), cpuUsed()]
  await together(exchange)
  const seconds = (performance.now() - began) / 1000
  const turns = CONVERSATIONS * TURNS_EACH
  return {
    medianMs: median(times),
    p95Ms: percentile(times, 0.95),
    perSecond: turns / seconds,
    cpuMs: ((cpuUsed() - cpuBefore) * 1000) / turns,
  }
}
