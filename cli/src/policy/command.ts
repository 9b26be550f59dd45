import { type Command, Option } from 'commander'
import { itemCommand, option } from '../flags.ts'

export function policyCommand(program: Command): void {
  const policy = program.command('policy').description('try an agent’s rules')
  itemCommand(policy, 'explain <tool>', 'say what a call would get, and which rule decides')
    .argument('[input]', 'the call’s arguments, as a JSON object', '{}')
    .addOption(option('--agent <name>', 'the agent; without one, the default agent'))
    .option('--user <id>', 'the sender, if not yourself')
    .option('--issuer <name>', 'whose user that is; without --user, the sending token’s name')
    .addOption(
      new Option('--role <role>', 'the sender’s role').choices([
        'admin',
        'operator',
        'viewer',
        'app',
        'user',
      ]),
    )
    .option('--surface <name>', 'where the message comes from', 'api')
    .option('--outside', 'the model has read outside text, such as a web page')
    .option('--private', 'the model has read private data, such as a memory')
    .action(async (tool, input, flags) => (await import('./explain.ts')).explain(tool, input, flags))
}
