import type { Command } from 'commander'
import { itemCommand, listCommand } from '../flags.ts'

const load = () => import('./grants.ts')

export function grantsCommand(program: Command): void {
  const grants = program.command('grants').description('list and revoke what was approved always')
  listCommand(grants, 'list standing grants, newest first')
    .option('--revoked', 'list the revoked ones')
    .action(async (flags) => (await load()).list(flags))
  itemCommand(grants, 'revoke <id>', 'make its calls ask again').action(async (id, flags) =>
    (await load()).revoke(id, flags),
  )
}
