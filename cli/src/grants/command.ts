import type { Command } from 'commander'
import { itemCommand, listCommand } from '../flags.ts'

const work = () => import('./grants.ts')

export function grantsCommand(program: Command): void {
  const grants = program.command('grants').description('list and revoke what was approved always')
  listCommand(grants, 'list standing grants, newest first')
    .option('--revoked', 'list the revoked ones')
    .action(async (flags) => (await work()).list(flags))
  itemCommand(grants, 'revoke <id>', 'make its calls ask again').action(async (id, flags) =>
    (await work()).revoke(id, flags),
  )
}
