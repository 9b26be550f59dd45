import type { Command } from 'commander'
import { remoteCommand, withAddressFlags } from '../flags.ts'

export function chatCommand(program: Command): void {
  withAddressFlags(remoteCommand(program, 'chat', 'talk to an agent, from where you left off'))
    .option('--new', 'start a new conversation')
    .action(async (flags) => (await import('./chat.ts')).chat(flags))
}
