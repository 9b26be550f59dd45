import type { Command } from 'commander'
import { option } from '../flags.ts'

export function discordCommand(program: Command): void {
  program
    .command('discord')
    .description('set up a Discord bot')
    .command('invite')
    .description('print the link that adds the bot to a server, with just the permissions that it needs')
    .argument(
      '[application-id]',
      'from the Developer Portal; without one, it is read from the config’s botToken',
    )
    .addOption(option('--config <file>', 'the config; without one, turnkeep.yaml'))
    .action(async (id, flags) => (await import('./invite.ts')).invite(id, flags))
}
