/** Turnkeep beside its baselines, with a model that answers at once. docs/concepts/performance.md has the method. */
import { resolve } from 'node:path'
import { Command, Option } from 'commander'
import { parseCount } from '../cli/src/flags.ts'
import { through, throughTool } from './client.ts'
import { type CallUsage, CONVERSATIONS, measure, median, printRow, WARM_UP_TURNS, warmUp } from './measure.ts'
import { installPeers } from './processes.ts'
import { runBench } from './setting.ts'
import { subjects, type TurnKind } from './subjects.ts'

const names = Object.keys(subjects)
const command = new Command('npm run bench --')
  .option('--rounds <count>', 'each figure is the median of this many', parseCount, 3)
  .option('--warm-up <turns>', 'how many turns come before the measurement', parseCount, WARM_UP_TURNS)
  .addOption(new Option('--only <subject...>', 'measure only these').choices(names))
  .addOption(
    new Option('--turn <kind>', 'plain turns, or those with one unsafe tool call')
      .choices(['plain', 'tool', 'both'])
      .default('both'),
  )
  .option('--baseline <folder>', 'another built checkout, for the "baseline" subjects', (path) =>
    resolve(path),
  )
  .parse()
const options = command.opts<{
  rounds: number
  warmUp: number
  only?: string[]
  turn: TurnKind | 'both'
  baseline?: string
}>()

const { rounds, turn, baseline } = options
const canRun = (name: string): boolean => baseline !== undefined || !name.startsWith('baseline')
const only = options.only ?? names.filter(canRun)
if (!only.every(canRun)) command.error('error: a "baseline" subject needs --baseline <folder>')
const kinds: TurnKind[] = turn === 'both' ? ['plain', 'tool'] : [turn]

const TITLES = { plain: 'A plain turn', tool: 'With one unsafe tool call' }

function print(name: string, results: CallUsage[]): void {
  const cell = (figure: keyof CallUsage, digits: number) => {
    const values = results.map((each) => each[figure])
    const [middle, least, most] = [median(values), Math.min(...values), Math.max(...values)].map((value) =>
      value.toFixed(digits),
    )
    return `${middle} (${least}–${most})`
  }
  printRow(name, cell('medianMs', 1), cell('p95Ms', 1), cell('perSecond', 0), cell('cpuMs', 2))
}

if (only.includes('langgraph') || only.includes('dbos')) installPeers()
await runBench(async (bench) => {
  const cases = kinds.flatMap((kind) => only.map((name) => ({ kind, name, results: [] as CallUsage[] })))
  for (let round = 1; round <= rounds; round++) {
    console.log(`Round ${round} of ${rounds}`)
    for (const { kind, name, results } of cases) {
      // One at a time, so that no subject's polling takes from another.
      await bench.scoped(async () => {
        const subject = await subjects[name](bench, kind, baseline)
        const exchange = kind === 'tool' ? throughTool(subject) : through(subject)
        await warmUp(exchange, options.warmUp)
        results.push(await measure(exchange, subject.pids))
      })
    }
  }
  console.log(`\nTimes are for one conversation. Turns a second and CPU are for ${CONVERSATIONS} at once.`)
  for (const kind of kinds) {
    console.log()
    printRow(TITLES[kind], 'Median, ms', 'p95, ms', 'Turns/s', 'Node CPU, ms/turn')
    for (const each of cases) if (each.kind === kind) print(each.name, each.results)
  }
})
