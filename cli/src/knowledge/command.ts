import type { Command } from 'commander'
import { parseCount, remoteCommand } from '../flags.ts'

const load = () => import('./knowledge.ts')

export function knowledgeCommand(program: Command): void {
  const knowledge = program.command('knowledge').description('add, list, search and remove documents')
  const subcommand = (usage: string, description: string): Command =>
    remoteCommand(knowledge, usage, description)
      .option('--workspace <name>', 'the workspace; without one, that of the token or the default agent')
      .option('--json', 'print one JSON object a line')

  subcommand('add <collection> <paths...>', 'index Markdown, text, HTML and PDF files, or folders of them')
    .option('--wait', 'go on until the documents are embedded')
    .action(async (collection, paths, flags) => (await import('./add.ts')).add(collection, paths, flags))
  subcommand('list [collection]', 'list documents with their states, newest first').action(
    async (collection, flags) => (await load()).list(collection, flags),
  )
  subcommand('search <words...>', 'print the passages that match, best first')
    .option('--collection <name>', 'only in this collection')
    .option('--limit <count>', 'how many', parseCount, 5)
    .action(async (words, flags) => (await load()).search(words, flags))
  subcommand('remove <collection> [documents...]', 'remove documents, by name or id')
    .option('--all', 'remove every document of the collection')
    .action(async (collection, names, flags) => (await load()).remove(collection, names, flags))
}
