/**
 * Sends the built product the costliest inputs that its limits allow, and some past them. For each it prints the longest
 * time for which the main thread did nothing else, and it fails if that is too long. `--only PATTERN` picks cases.
 */
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { until } from '../tests/rig/until.ts'
import { casesFor, startPeers } from './input-cases.ts'
import { startProbedTurnkeep } from './processes.ts'
import { runBench } from './setting.ts'
import { peakMb, residentMb } from './usage.ts'

const MAX_STALL_MS = 250
const MAX_REFUSAL_MB = 300

const { only = '' } = parseArgs({ options: { only: { type: 'string' } } }).values

const printRow = (name: string, ...cells: string[]): void =>
  console.log(name.padEnd(58) + cells.map((cell) => cell.padStart(12)).join(''))

await runBench(async ({ folder, keep, newDatabase }) => {
  const peers = await startPeers(folder)
  try {
    const { url, pid } = await keep(startProbedTurnkeep(folder, '--database-url', await newDatabase()))

    /** The longest stall since the last call. */
    async function takeStall(): Promise<number> {
      const file = join(folder, 'stall')
      rmSync(file, { force: true })
      process.kill(pid, 'SIGUSR2')
      await until('the probe has answered', () => existsSync(file))
      return Number(readFileSync(file, 'utf8'))
    }

    const cases = await casesFor(url, peers)
    printRow('Input', 'Stall, ms', 'In all, s', 'Memory, MB')
    for (const { name, isPastLimit, run } of cases.filter(({ name }) => new RegExp(only).test(name))) {
      await takeStall()
      // This starts the kernel's record of the peak again.
      writeFileSync(`/proc/${pid}/clear_refs`, '5')
      const [startedAt, before] = [performance.now(), residentMb(pid)]
      await run()
      const [seconds, grown] = [(performance.now() - startedAt) / 1000, peakMb(pid) - before]
      const stall = await takeStall()
      const isTooMuch = stall > MAX_STALL_MS || (isPastLimit && grown > MAX_REFUSAL_MB)
      if (isTooMuch) process.exitCode = 1
      printRow(
        name,
        stall.toFixed(0),
        seconds.toFixed(1),
        `+${Math.max(0, grown).toFixed(0)}`,
        isTooMuch ? 'TOO MUCH' : '',
      )
    }
  } finally {
    await peers.close()
  }
})
