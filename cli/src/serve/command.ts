import { type Command, InvalidArgumentError } from 'commander'
import { DEFAULT_DATA_DIR, DEFAULT_HOST, DEFAULT_PORT, option, parseCount } from '../flags.ts'
import type { ServeFlags } from './serve.ts'

function parsePort(text: string): number {
  if (/^\d+$/.test(text.trim()) && Number(text) <= 65_535) return Number(text)
  throw new InvalidArgumentError('A port is a number from 0 to 65535.')
}

export function serveCommand(program: Command): void {
  program
    .command('serve')
    .description('run the server')
    .addOption(
      option('--config <file>', 'the config; without one, turnkeep.yaml if it exists, else a demo agent'),
    )
    .addOption(
      option('--data-dir <dir>', 'where the embedded database and the token are kept').default(
        DEFAULT_DATA_DIR,
      ),
    )
    .addOption(option('--database-url <url>', 'use PostgreSQL in place of the embedded database'))
    .addOption(
      option('--database-pool-size <count>', 'the most connections for queries; without it, 10').argParser(
        parseCount,
      ),
    )
    .addOption(option('--host <host>', 'the address to listen on').default(DEFAULT_HOST))
    .addOption(option('--port <port>', 'the port to listen on').default(DEFAULT_PORT).argParser(parsePort))
    .addOption(
      option(
        '--public-port <port>',
        'a second port, for webhooks, callbacks, surfaces and user tokens alone',
      ).argParser(parsePort),
    )
    .addOption(option('--public-host <host>', 'its address; without one, that of --host'))
    .addOption(
      option('--role <role>', 'what this process does').choices(['gateway', 'runtime', 'all']).default('all'),
    )
    .addOption(
      option('--log-level <level>', 'the least that is logged')
        .choices(['debug', 'info', 'warn', 'error'])
        .default('info'),
    )
    .option('--drop-unreadable-secrets', 'give up the stored credentials whose key is lost')
    .action(async (flags: ServeFlags) => (await import('./serve.ts')).serve(flags))
}
