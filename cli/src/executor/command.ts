import type { Command } from 'commander'
import { DEFAULT_HOST, DEFAULT_PORT, option, remoteCommand } from '../flags.ts'
import type { ExecutorFlags } from './machine.ts'

export function executorCommands(program: Command): void {
  program
    .command('executor')
    .description('offer this machine’s shell and files to a server')
    .addOption(
      option('--url <url>', 'any gateway; the token is read from TURNKEEP_TOKEN').default(
        `http://${DEFAULT_HOST}:${DEFAULT_PORT}`,
      ),
    )
    .option('--root <dir>', 'holds the agents’ folders (default: "turnkeep-files")')
    .option('--no-shell', 'offer only the file tools')
    .option('--no-sandbox', 'let commands do all that this user can')
    .option('--network', 'give commands this machine’s network')
    .option('--read-only <paths...>', 'more paths that commands may read')
    .option('--timeout <duration>', 'how long a command may run (default: "2m")')
    .action(async (flags: ExecutorFlags) => (await import('./machine.ts')).offerMachine(flags))
  remoteCommand(program, 'executors', 'list the executors and their tools')
    .option('--json', 'print one JSON object a line')
    .action(async (flags) => (await import('./list.ts')).list(flags))
}
