import type { Command } from 'commander'
import { option, remoteCommand, withAddressFlags } from '../flags.ts'

export function sendCommand(program: Command): void {
  withAddressFlags(remoteCommand(program, 'send', 'send one message and print the reply'))
    .argument('[text...]', 'the message; standard input is read without one, and in place of a "-"')
    .option('--attach <file>', 'send this file too; repeat it for more', (file, files: string[] = []) => [
      ...files,
      file,
    ])
    .option('--id <id>', 'your id for the message, so that running this again sends nothing new')
    .addOption(
      option('--mode <mode>', 'what to do if a turn is running')
        .choices(['collect', 'followup', 'steer', 'interrupt'])
        .default('followup'),
    )
    .addOption(option('--timeout <duration>', 'stop waiting after this long, such as 90s; the turn goes on'))
    .option('--no-wait', 'print the turn’s id as soon as the message is accepted')
    .option('--json', 'print the turn as JSON')
    .action(async (words, flags) => (await import('./send.ts')).send(words, flags))
}
