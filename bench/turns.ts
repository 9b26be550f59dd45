/** Turnkeep beside its baselines, with a model that answers at once. docs/concepts/performance.md has the method. */
import { Command, Option } from 'commander'
import { parseCount } from '../cli/src/flags.ts'
import { through } from './client.ts'
import { type CallUsage, CONVERSATIONS, measure, median, printRow, warmUp } from './measure.ts'
import { installPeers } from './processes.ts'
import { runBench } from './setting.ts'
import { subjects } from './subjects.ts'

const names = Object.keys(subjects)
const { rounds, only } = new Command('npm run bench --')
  .option('--rounds <count>', 'each figure is the median of this many', parseCount, 3)
  .addOption(new Option('--only <subject...>', 'measure only these').choices(names).default(names, 'all'))
  .parse()
  .opts<{ rounds: number; only: string[] }>()

function print(name: string, results: CallUsage[]): void {
  const cell = (figure: keyof CallUsage, digits: number) => {
    const values = results.map((each) => each[figure])
    const [middle, least, most] = [median(values), Math.min(...values), Math.max(...values)].map((value) =>
      value.toFixed(digits),
    )
    return `${middle} (${least}–${most})`
  }
  printRow(name, cell('medianMs', 1), cell('p95Ms', 1), cell('perSecond', 0))
}

if (only.includes('langgraph') || only.includes('dbos')) installPeers()
await runBench(async (bench) => {
  const results = new Map(only.map((name): [string, CallUsage[]] => [name, []]))
  for (let round = 1; round <= rounds; round++) {
    console.log(`Round ${round} of ${rounds}`)
    for (const [name, figures] of results) {
      // One at a time, so that no subject's polling takes from another.
      await bench.scoped(async () => {
        const exchange = through(await subjects[name](bench))
        await warmUp(exchange)
        figures.push(await measure(exchange))
      })
    }
  }
  console.log(`\nTimes are for one conversation, turns a second for ${CONVERSATIONS} at once.\n`)
  printRow('', 'Median, ms', 'p95, ms', 'Turns/s')
  for (const [name, figures] of results) print(name, figures)
})
