import { type Command, Option } from 'commander'

export function slackCommand(program: Command): void {
  program
    .command('slack')
    .description('set up a Slack app')
    .command('manifest')
    .description('print the manifest to create the app from')
    .addOption(
      new Option('--mode <mode>', 'as in the config (default: socket, or events with --public-url)').choices([
        'socket',
        'events',
      ]),
    )
    .option('--public-url <url>', 'for events: the address at which Slack reaches a gateway')
    .option('--surface <name>', 'for events: the surface’s name in the config', 'slack')
    .option('--name <name>', 'what the app and its bot are called', 'Turnkeep')
    .option('--command <name>', 'the slash command', '/turnkeep')
    .action(async (flags) => (await import('./manifest.ts')).printManifest(flags))
}
