import { type Command, Option } from 'commander'
import { itemCommand, listCommand, parseCount, parseNames, remoteCommand, withListFlags } from '../flags.ts'

const load = () => import('./webhooks.ts')

export function webhooksCommand(program: Command): void {
  const webhooks = program
    .command('webhooks')
    .description('create and list webhooks, and see what they received')
  listCommand(webhooks, 'list webhooks').action(async (flags) => (await load()).list(flags))
  itemCommand(webhooks, 'create <name>', 'create a webhook and print its secret, which is shown this once')
    .addOption(
      new Option('--verify <scheme>', 'how a request proves where it is from')
        .choices(['standard', 'github', 'bearer'])
        .makeOptionMandatory(),
    )
    .option('--agent <name>', 'the agent; without one, the default agent')
    .option('--prompt <template>', 'the message, with placeholders such as {{ payload.title }}')
    .option('--thread <template>', 'the key that picks the conversation')
    .option('--filter <path=value...>', 'take only requests with these values; repeat a path for a choice')
    .option('--workflow <name>', 'start this workflow in place of a turn')
    .option('--input <name=template...>', 'the workflow’s inputs')
    .option('--service <name>', 'the service principal that its turns run as')
    .option('--deliver <surface[:address]>', 'where replies go')
    .option('--tools <names>', 'only these of the agent’s tools, with commas between', parseNames)
    .option('--max-bytes <count>', 'the largest body', parseCount)
    .option('--requests-per-minute <count>', 'the most requests a minute', parseCount)
    .action(async (name, flags) => (await load()).create(name, flags))
  withListFlags(remoteCommand(webhooks, 'arrivals <webhook>', 'list what it received, newest first')).action(
    async (webhook, flags) => (await load()).arrivals(webhook, flags),
  )
  itemCommand(webhooks, 'rotate <webhook>', 'replace its secret and print the new one').action(
    async (webhook, flags) => (await load()).rotate(webhook, flags),
  )
  itemCommand(webhooks, 'remove <webhook>', 'remove a webhook').action(async (webhook, flags) =>
    (await load()).remove(webhook, flags),
  )
}
