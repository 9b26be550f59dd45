import type { Command } from 'commander'
import { option, remoteCommand } from '../flags.ts'

export function doctorCommand(program: Command): void {
  remoteCommand(program, 'doctor', 'check the set-up, and say how to mend what is wrong')
    .addOption(option('--config <file>', 'the config; without one, turnkeep.yaml if it exists'))
    .addOption(option('--database-url <url>', 'PostgreSQL, if that is what the server uses'))
    .option('--call [agent]', 'also make one real, paid call to each model of this agent, or of the first')
    .option('--json', 'print one JSON object a line')
    .action(async (flags) => (await import('./doctor.ts')).doctor(flags))
}
