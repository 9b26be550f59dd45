/** Whether memory or latency creeps under a steady load. Both databases run side by side. */
import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { Command } from 'commander'
import { parseCount } from '../cli/src/flags.ts'
import { type Target, through } from './client.ts'
import { median, percentile, printRow } from './measure.ts'
import { runBench } from './setting.ts'
import { turnkeep } from './subjects.ts'
import { residentMb } from './usage.ts'

const { minutes } = new Command('npm run bench:soak --')
  .option('--minutes <count>', 'how long it runs', parseCount, 15)
  .parse()
  .opts<{ minutes: number }>()

const TURNS_EACH = 30

/** Each client sends once a second, and begins a new conversation every thirty turns. */
async function keepBusy(node: Target, clients: number, until: number, times: number[]): Promise<void> {
  const exchange = through(node)
  async function client(index: number): Promise<void> {
    let user = randomUUID()
    let dueAt = performance.now() + (index * 1000) / clients
    for (let turn = index; dueAt < until; turn++, dueAt += 1000) {
      await sleep(Math.max(0, dueAt - performance.now()))
      if (turn % TURNS_EACH === 0) user = randomUUID()
      const began = performance.now()
      await exchange(user, `message ${turn}`)
      times.push(performance.now() - began)
    }
  }
  await Promise.all(Array.from({ length: clients }, (_, index) => client(index)))
}

await runBench(async (bench) => {
  const databaseUrl = await bench.newDatabase()
  const loads = [
    { name: 'PostgreSQL', clients: 20, node: await turnkeep(bench, { databaseUrl }), times: [] as number[] },
    { name: 'embedded', clients: 5, node: await turnkeep(bench, {}), times: [] as number[] },
  ]
  const began = performance.now()
  async function report(): Promise<void> {
    printRow('', 'Turns', 'Median, ms', 'p95, ms', 'Memory, MB')
    for (let minute = 1; minute <= minutes; minute++) {
      await sleep(began + minute * 60_000 - performance.now(), undefined, { ref: false })
      for (const { name, node, times } of loads) {
        const own = times.splice(0)
        const figures = [median(own), percentile(own, 0.95), residentMb(node.pid)].map((each) =>
          each.toFixed(1),
        )
        printRow(`Minute ${minute}, ${name}`, String(own.length), ...figures)
      }
    }
  }
  const until = began + minutes * 60_000
  await Promise.all([
    report(),
    ...loads.map(({ node, clients, times }) => keepBusy(node, clients, until, times)),
  ])
})
