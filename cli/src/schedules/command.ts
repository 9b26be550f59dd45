import type { Command } from 'commander'
import { itemCommand, listCommand, option, parseCount, parseNames } from '../flags.ts'

const load = () => import('./schedules.ts')

function withTimingFlags(command: Command): Command {
  return command
    .option('--cron <expression>', 'such as "30 9 * * MON-FRI" or @daily')
    .option('--timezone <zone>', 'of its times and its runs; without one, this machine’s')
    .option('--every <duration>', 'such as 90s or 1h30m')
    .option('--at <time>', 'an ISO time, for one run')
}

export function schedulesCommand(program: Command): void {
  const schedules = program.command('schedules').description('make, preview, pause and run schedules')
  listCommand(schedules, 'list schedules and heartbeats').action(async (flags) => (await load()).list(flags))
  withTimingFlags(itemCommand(schedules, 'create [prompt...]', 'make a schedule and print its id'))
    .addOption(option('--agent <name>', 'the agent; without one, the default agent'))
    .option('--name <name>', 'a name to use in place of its id')
    .option('--workflow <name>', 'start this in place of a prompt')
    .option('--input <name=value...>', 'the workflow’s inputs')
    .option('--missed <policy>', 'once, skip or all')
    .option('--overlap <policy>', 'skip, queue, replace or allow')
    .option('--deliver <surface[:address]>', 'where its replies go')
    .option('--tools <names>', 'only these of the agent’s tools, with commas between', parseNames)
    .action(async (words, flags) => (await load()).create(words, flags))
  withTimingFlags(itemCommand(schedules, 'preview', 'print the times at which a schedule would fire'))
    .option('--from <time>', 'an ISO time; without one, now')
    .option('--count <count>', 'how many', parseCount, 5)
    .action(async (flags) => (await load()).preview(flags))

  const scheduleCommand = (
    name: 'show' | 'history' | 'run' | 'pause' | 'resume' | 'remove',
    description: string,
  ): Command =>
    itemCommand(schedules, `${name} <schedule>`, description).action(async (schedule, flags) =>
      (await load())[name](schedule, flags),
    )
  scheduleCommand('show', 'print a schedule, given its id or name')
  scheduleCommand('history', 'list its runs and misses, newest first').option(
    '--limit <count>',
    'the most to show',
    parseCount,
    20,
  )
  scheduleCommand('run', 'run it now').option(
    '--wait',
    'wait for the turn that it starts, and print the reply',
  )
  scheduleCommand('pause', 'stop it from firing')
  scheduleCommand('resume', 'let it fire again, from now on')
  scheduleCommand('remove', 'delete it and its history')
}
