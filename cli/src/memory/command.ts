import type { Command } from 'commander'
import { option, parseCount, remoteCommand } from '../flags.ts'

const load = () => import('./memory.ts')

export function memoryCommand(program: Command): void {
  const memory = program
    .command('memory')
    .description('add, list, search, correct and forget an agent’s memories')
  const subcommand = (usage: string, description: string): Command =>
    remoteCommand(memory, usage, description)
      .addOption(option('--agent <name>', 'the agent; without one, the default agent'))
      .option('--json', 'print one JSON object a line')
  const reading = (usage: string, description: string, limit: number): Command =>
    subcommand(usage, description)
      .option('--audience <audience>', 'only what is recalled there, such as person:ID')
      .option('--limit <count>', 'how many', parseCount, limit)

  subcommand('add <text...>', 'add a memory and print its id')
    .option('--audience <audience>', 'person:ID, channel:ID or service:NAME; without one, the whole agent')
    .action(async (words, flags) => (await load()).add(words, flags))
  reading('list', 'list memories, newest first', 100).action(async (flags) => (await load()).list([], flags))
  reading('search <words...>', 'list the memories that match, best first', 10).action(async (words, flags) =>
    (await load()).list(words, flags),
  )
  subcommand('correct <id> <text...>', 'replace a memory and print the new id').action(
    async (id, words, flags) => (await load()).correct(id, words, flags),
  )
  subcommand('forget <id>', 'erase a memory').action(async (id, flags) => (await load()).forget(id, flags))
}
