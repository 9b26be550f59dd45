import { Argument, type Command } from 'commander'
import { itemCommand, listCommand } from '../flags.ts'

const load = () => import('./actions.ts')

export function actionsCommand(program: Command): void {
  const actions = program.command('actions').description('list tool calls, and resolve unknown ones')
  listCommand(actions, 'list actions, newest first')
    .option('--status <status>', 'only those with this status, such as unknown')
    .option('--conversation <id>', 'only those of this conversation')
    .option('--turn <id>', 'only those of this turn, in their order')
    .action(async (flags) => (await load()).list(flags))
  itemCommand(actions, 'resolve <id>', 'say what became of an unknown action')
    .addArgument(new Argument('<outcome>', 'whether it had its effect').choices(['succeeded', 'failed']))
    .option('--note <text>', 'how you know')
    .action(async (id, outcome, flags) => (await load()).resolve(id, outcome, flags))
}
