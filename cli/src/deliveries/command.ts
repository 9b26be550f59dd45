import { type Command, Option } from 'commander'
import { itemCommand, listCommand } from '../flags.ts'

const load = () => import('./deliveries.ts')

export function deliveriesCommand(program: Command): void {
  const deliveries = program
    .command('deliveries')
    .description('list replies in the outbox, and retry dead letters')
  listCommand(deliveries, 'list deliveries, newest first')
    .addOption(new Option('--status <status>', 'only these').choices(['pending', 'delivered', 'dead']))
    .option('--surface <name>', 'only those to this surface')
    .action(async (flags) => (await load()).list(flags))
  itemCommand(deliveries, 'retry <id>', 'send the rest of a dead letter again').action(async (id, flags) =>
    (await load()).retry(id, flags),
  )
}
