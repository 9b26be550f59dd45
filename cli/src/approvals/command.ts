import { type Command, Option } from 'commander'
import { itemCommand, listCommand } from '../flags.ts'

const load = () => import('./approvals.ts')

export function approvalsCommand(program: Command): void {
  const approvals = program
    .command('approvals')
    .description('see and decide the calls that wait for a person')
  listCommand(approvals, 'list approvals with their arguments, newest first')
    .addOption(
      new Option('--status <status>', 'which ones')
        .choices(['pending', 'approved', 'denied', 'expired', 'cancelled', 'all'])
        .default('pending'),
    )
    .option('--conversation <id>', 'only those of this conversation')
    .action(async (flags) => (await load()).list(flags))
  itemCommand(approvals, 'show <id>', 'show one approval').action(async (id, flags) =>
    (await load()).show(id, flags),
  )
  itemCommand(approvals, 'approve <id>', 'let the call run')
    .option('--always', 'also let its requester make this call from now on')
    .action(async (id, flags) => (await load()).decide(id, 'approve', flags))
  itemCommand(approvals, 'deny <id>', 'refuse the call')
    .option('--reason <text>', 'why; the model is told')
    .action(async (id, flags) => (await load()).decide(id, 'deny', flags))
}
