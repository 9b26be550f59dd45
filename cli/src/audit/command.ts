import type { Command } from 'commander'
import { remoteCommand, withListFlags } from '../flags.ts'

export function auditCommand(program: Command): void {
  withListFlags(remoteCommand(program, 'audit', 'show who did what, newest first')).action(async (flags) =>
    (await import('./audit.ts')).audit(flags),
  )
}
