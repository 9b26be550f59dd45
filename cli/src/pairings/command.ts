import { type Command, Option } from 'commander'
import { itemCommand, listCommand } from '../flags.ts'

const work = () => import('./pairings.ts')

export function pairingsCommand(program: Command): void {
  const pairings = program.command('pairings').description('let strangers send DMs, or refuse them')
  listCommand(pairings, 'list pairings, newest first')
    .addOption(new Option('--status <status>', 'only these').choices(['pending', 'confirmed', 'refused']))
    .action(async (flags) => (await work()).list(flags))
  itemCommand(pairings, 'confirm <code>', 'let in the person who was shown this code').action(
    async (code, flags) => (await work()).confirm(code, flags),
  )
  itemCommand(pairings, 'refuse <code>', 'refuse a pairing, or take a confirmed one back').action(
    async (code, flags) => (await work()).refuse(code, flags),
  )
}
