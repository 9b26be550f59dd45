import type { Command } from 'commander'
import { DEFAULT_DATA_DIR, itemCommand, option, remoteCommand } from '../flags.ts'

export function backupCommands(program: Command): void {
  remoteCommand(program, 'backup <file>', 'save everything from the running server').action(
    async (file, flags) => (await import('./backup.ts')).backup(file, flags),
  )
  program
    .command('restore <file>')
    .description('fill an empty database from a backup')
    .addOption(option('--data-dir <dir>', 'where the embedded database is kept').default(DEFAULT_DATA_DIR))
    .addOption(option('--database-url <url>', 'use PostgreSQL in place of the embedded database'))
    .addOption(
      option('--resume', 'do not hold it: its pending work runs as soon as a server starts').argParser(
        // Without this parser, the variable's mere presence would count as true.
        () => process.argv.includes('--resume') || /^(1|true)$/i.test(process.env.TURNKEEP_RESUME ?? ''),
      ),
    )
    .action(async (file, flags) => (await import('./restore.ts')).restore(file, flags))

  const hold = program.command('hold').description('look at a restored database, and release it')
  remoteCommand(hold, 'show', 'say whether it is held, and what waits in it', true)
    .option('--json', 'print it as JSON')
    .action(async (flags) => (await import('./hold.ts')).show(flags))
  itemCommand(hold, 'release', 'let its work go on').action(async (flags) =>
    (await import('./hold.ts')).release(flags),
  )
}
