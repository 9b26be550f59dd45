import type { Command } from 'commander'
import { itemCommand, listCommand } from '../flags.ts'

const work = () => import('./people.ts')

export function peopleCommand(program: Command): void {
  const people = program.command('people').description('list, link, disable and erase people')
  listCommand(people, 'list people, newest first')
    .option('--user <id>', 'only those whom an issuer knows by this id')
    .action(async (flags) => (await work()).list(flags))
  itemCommand(people, 'link <id>', 'give a person another identity')
    .requiredOption('--issuer <name>', 'who knows them, such as slack:team or an application’s name')
    .requiredOption('--user <id>', 'their id there')
    .option('--move', 'take it from the person who has it now, whose history stays behind')
    .action(async (id, flags) => (await work()).link(id, flags))
  itemCommand(people, 'disable <id>', 'refuse a person everywhere, and end their tokens and work').action(
    async (id, flags) => (await work()).disable(id, flags),
  )
  itemCommand(people, 'enable <id>', 'let a disabled person in again').action(async (id, flags) =>
    (await work()).enable(id, flags),
  )
  itemCommand(people, 'erase <id>', 'disable a person, and blank what they wrote for good')
    .option('--yes', 'go ahead, though it cannot be undone')
    .action(async (id, flags) => (await work()).erase(id, flags))
}
