import type { Command } from 'commander'
import { listing, remoteCommand } from '../flags.ts'

export function auditCommand(program: Command): void {
  listing(remoteCommand(program, 'audit', 'show who did what, newest first')).action(async (flags) =>
    (await import('./audit.ts')).audit(flags),
  )
}
