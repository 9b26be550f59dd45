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
    .option('--memory-bytes <bytes>', 'the memory of one command (default: 2 GiB)')
    .option('--processes <count>', 'the processes and threads of one command (default: 512)')
    .option('--cpu-time <duration>', 'the CPU time of one command (default: twice --timeout)')
    .option('--file-bytes <bytes>', 'the size of a file that a command writes (default: 1 GiB)')
    .option('--tmp-bytes <bytes>', 'the size of /tmp, and of /dev/shm (default: 512 MiB)')
    .action(async (flags: ExecutorFlags) => (await import('./machine.ts')).offerMachine(flags))
  remoteCommand(program, 'executors', 'list the executors and their tools')
    .option('--json', 'print one JSON object a line')
    .action(async (flags) => (await import('./list.ts')).list(flags))
}
