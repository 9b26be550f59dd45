#!/usr/bin/env node
import { Command } from 'commander'
import { serveCommand } from './serve/command.ts'
import { version } from './version.ts'

const program = new Command('turnkeep')
  .description(
    'Runs AI agents for a team. Whatever it accepts gets done, in order, even when a process dies.',
  )
  .version(version)
  .showHelpAfterError('Add --help to see what it takes.')

serveCommand(program)

try {
  // The flags' variables can come from .env, so it is read before they are.
  await (await import('./config/dot-env.ts')).loadDotEnv('.')
  await program.parseAsync()
} catch (error) {
  if (!(error instanceof Error && error.name === 'SetupError')) throw error
  console.error(error.message)
  process.exitCode = 1
}
