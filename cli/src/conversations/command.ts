import type { Command } from 'commander'
import { parseCount, remoteCommand } from '../flags.ts'

const load = () => import('./conversations.ts')

export function conversationsCommand(program: Command): void {
  const conversations = program
    .command('conversations')
    .description('list, show, export, title and archive conversations')
  remoteCommand(conversations, 'list', 'list conversations, the most recently active first')
    .option('--agent <name>', 'only those with this agent')
    .option('--workspace <name>', 'only those of this workspace')
    .option('--archived', 'the archived ones')
    .option('--limit <count>', 'the most to list', parseCount, 50)
    .option('--json', 'print one JSON object a line')
    .action(async (flags) => (await load()).list(flags))
  remoteCommand(conversations, 'show <id>', 'print a conversation')
    .option('--json', 'print every event, one JSON object a line')
    .action(async (id, flags) => (await load()).show(id, flags))
  remoteCommand(
    conversations,
    'export <id>',
    'print a conversation with its artifacts, as one JSON document',
  ).action(async (id, flags) => (await load()).exportAll(id, flags))
  remoteCommand(conversations, 'title <id> <title...>', 'set a title; an empty one removes it')
    .option('--json', 'print the conversation as JSON')
    .action(async (id, words, flags) => (await load()).title(id, words.join(' '), flags))
  remoteCommand(conversations, 'archive <id>', 'hide a conversation until its next message')
    .option('--undo', 'bring it back')
    .option('--json', 'print the conversation as JSON')
    .action(async (id, flags) => (await load()).archive(id, flags))
}
