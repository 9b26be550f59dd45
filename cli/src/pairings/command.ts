import { type Command, Option } from 'commander'
import { itemCommand, listCommand } from '../flags.ts'

const load = () => import('./pairings.ts')

export function pairingsCommand(program: Command): void {
  const pairings = program.command('pairings').description('let strangers send DMs, or refuse them')
  listCommand(pairings, 'list pairings, newest first')
    .addOption(new Option('--status <status>', 'only these').choices(['pending', 'confirmed', 'refused']))
    .action(async (flags) => (await load()).list(flags))
  itemCommand(pairings, 'confirm <code>', 'let in the person who was shown this code').action(
    async (code, flags) => (await load()).confirm(code, flags),
  )
  itemCommand(pairings, 'refuse <code>', 'refuse a pairing, or take a confirmed one back').action(
    async (code, flags) => (await load()).refuse(code, flags),
  )
}
