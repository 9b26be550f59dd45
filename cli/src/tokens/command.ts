import { type Command, Option } from 'commander'
import { remoteCommand } from '../flags.ts'

const work = () => import('./tokens.ts')

export function tokensCommand(program: Command): void {
  const tokens = program.command('tokens').description('create, list and revoke tokens')
  remoteCommand(tokens, 'create <name>', 'print a new token, which is shown this once')
    .addOption(
      new Option('--role <role>', 'what it may do')
        .choices(['admin', 'operator', 'viewer', 'app', 'user', 'executor'])
        .makeOptionMandatory(),
    )
    .option('--user <id>', 'the person that it is; a user token needs one')
    .option('--issuer <name>', 'whose user that is; by default your own token’s name')
    .option('--agent <names...>', 'the agents that it reaches')
    .option('--expires <when>', 'a duration such as 30d, or an ISO time')
    .option('--workspace <name>', 'its workspace')
    .option('--json', 'print it as JSON')
    .action(async (name, flags) => (await work()).create(name, flags))
  remoteCommand(tokens, 'list', 'list tokens, newest first')
    .option('--workspace <name>', 'only those of this workspace')
    .option('--json', 'print one JSON object a line')
    .action(async (flags) => (await work()).list(flags))
  remoteCommand(tokens, 'revoke <id>', 'revoke a token and close its connections')
    .option('--json', 'print it as JSON')
    .action(async (id, flags) => (await work()).revoke(id, flags))
}
