import type { Command } from 'commander'
import { itemCommand, listCommand, remoteCommand, withListFlags } from '../flags.ts'

const load = () => import('./connections.ts')

const USER_FLAG = ['--user <id>', 'with a service’s token: the user whose connections are meant'] as const

export function connectionsCommand(program: Command): void {
  const connections = program
    .command('connections')
    .description('connect the accounts that tools use, or remove them')
  const subcommand = (usage: string, description: string): Command =>
    itemCommand(connections, usage, description)
      .option(...USER_FLAG)
      .option('--workspace <name>', 'the workspace, for the server’s own token')

  listCommand(connections, 'list the sources that need an account, and whether yours is connected')
    .option(...USER_FLAG)
    .action(async (flags) => (await load()).list(flags))
  subcommand('connect <source>', 'print a link that connects it in a browser').action(async (source, flags) =>
    (await load()).printLink(source, flags),
  )
  subcommand('set <source>', 'store a token, from a hidden prompt or standard input')
    // So that the refusal of a token among the arguments can say where it goes.
    .allowExcessArguments()
    .action(async (source, flags, { args }) => (await load()).set(source, args.length > 1, flags))
  subcommand('decline <source>', 'let the turns that wait for it go on without it').action(
    async (source, flags) => (await load()).decline(source, flags),
  )
  subcommand('remove <source>', 'remove your connection, or as an admin the shared one').action(
    async (source, flags) => (await load()).remove(source, flags),
  )
  withListFlags(remoteCommand(connections, 'holders', 'as an admin, list who is connected, newest first'))
    .option('--source <name>', 'only those of this source')
    .action(async (flags) => (await load()).listHolders(flags))
  itemCommand(connections, 'revoke <id>', 'as an admin, remove one of those').action(async (id, flags) =>
    (await load()).revoke(id, flags),
  )
}
