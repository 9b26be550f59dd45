import type { Command } from 'commander'
import { addressed, remoteCommand } from '../flags.ts'

export function chatCommand(program: Command): void {
  addressed(remoteCommand(program, 'chat', 'talk to an agent, from where you left off'))
    .option('--new', 'start a new conversation')
    .action(async (flags) => (await import('./chat.ts')).chat(flags))
}
