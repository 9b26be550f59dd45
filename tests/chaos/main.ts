/** `npm run chaos`. */
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Command, Option } from 'commander'
import { parseCount } from '../../cli/src/flags.ts'
import { breakageNames } from './breakage.ts'
import { runChaos } from './chaos.ts'
import { faultNames } from './faults.ts'

const flags = new Command('npm run chaos --')
  .option('--seed <number>', 'picks the messages and the faults', parseCount, 1)
  .option('--messages <count>', 'at least this many are sent', parseCount, 10_000)
  .option('--faults <count>', 'how many', parseCount, 200)
  .option('--stops <count>', 'how often work with children is stopped', parseCount, 300)
  .addOption(new Option('--only <fault...>', 'only these kinds').choices(faultNames))
  .addOption(new Option('--break <safeguard>', 'run a build without it').choices(breakageNames))
  .parse()
  .opts<{ seed: number; messages: number; faults: number; stops: number; break? }>()

function tally(words: string[]) {
  const counts = new Map<string, number>()
  for (const word of words.toSorted()) counts.set(word, (counts.get(word) ?? 0) + 1)
  return [...counts].map(([word, count]) => `${count} ${word}`).join(', ') || 'none'
}

const folder = mkdtempSync(join(tmpdir(), 'turnkeep-chaos-'))
const result = await runChaos({ ...flags, breakage: flags.break, folder, log: console.log })
const { seen, violations } = result
const replies = seen.lines.flatMap((line) => line.replies)

console.log(`
Seed ${flags.seed}, in ${Math.round(process.uptime())} s
Messages    ${seen.messages.size}: ${tally([...seen.messages.values()].map(({ kind }) => kind))}
Sent by     ${tally(seen.lines.flatMap(({ way, accepted }) => accepted.map(() => way)))}
Replies     ${replies.length}: ${tally(replies.map((reply) => /(done|denied|unknown)\.$/.exec(reply)?.[1] ?? 'plain'))}
Effects     ${tally(seen.acts.map(({ what }) => what).filter((what) => what !== 'approved'))}
Due times   ${tally(seen.recurrences.flatMap(({ runs }) => runs.flatMap(({ status, times }) => Array(times).fill(status))))}
Stops       ${seen.stops.length}: ${tally(seen.stops.map(({ how }) => how))}
Faults      ${result.faults.length}: ${tally(result.faults)}
Violations  ${tally(violations.map(({ rule }) => rule))}`)
for (const { rule, detail } of violations.slice(0, 30)) console.log(`  ${rule}: ${detail}`)

if (violations.length === 0) rmSync(folder, { recursive: true })
else {
  writeFileSync(join(folder, 'observations.json'), JSON.stringify({ ...seen, messages: [...seen.messages] }))
  console.log(`The logs and observations are in ${folder}`)
  process.exitCode = 1
}
