import type { Command } from 'commander'
import { itemCommand, listCommand } from '../flags.ts'

const load = () => import('./alerts.ts')

export function alertsCommand(program: Command): void {
  const alerts = program.command('alerts').description('list and close what needs an operator')
  listCommand(alerts, 'list open alerts, newest first')
    .option('--closed', 'list the closed ones')
    .action(async (flags) => (await load()).list(flags))
  itemCommand(alerts, 'close <id>', 'close an alert').action(async (id, flags) =>
    (await load()).close(id, flags),
  )
}
