import { type KnowledgeDocument, quote, suggest } from '@turnkeep/contracts'
import { CommandError } from '../exit.ts'
import type { JsonFlag, RemoteFlags } from '../flags.ts'
import { connect, type Remote } from '../remote/connect.ts'
import { collect } from '../remote/pages.ts'
import { type Columns, printList, printResult } from '../terminal/table.ts'
import { jsonLine, printable, styled } from '../terminal/text.ts'

export type Flags = RemoteFlags & JsonFlag & { workspace?: string }

export function describeState({ state, embedded, passages, error }: KnowledgeDocument): string {
  if (state === 'embedding') return `embedding, ${embedded} of ${passages}`
  return error === null ? state : `${state}: ${error}`
}

const columns: Columns<KnowledgeDocument> = {
  COLLECTION: (document) => document.collection,
  NAME: (document) => document.name,
  PASSAGES: (document) => String(document.passages),
  AGENTS: (document) => document.agents.join(',') || null,
  STATE: describeState,
}

export function readDocuments(
  { client, me }: Remote,
  collection: string | undefined,
  { workspace = me.workspace }: Flags,
): Promise<KnowledgeDocument[]> {
  return collect((cursor) => client.knowledge.list({ collection, workspace, cursor }))
}

export async function list(collection: string | undefined, flags: Flags): Promise<void> {
  printList('documents', columns, await readDocuments(await connect(flags), collection, flags), flags)
}

export async function search(
  words: string[],
  flags: Flags & { collection?: string; limit: number },
): Promise<void> {
  const { client } = await connect(flags)
  const { collection, workspace, limit, json } = flags
  const { items } = await client.knowledge.search({ q: words.join(' '), collection, workspace, limit })
  const shown = items.map(
    (item) =>
      `${styled('bold', printable(`${item.collection}: ${item.document}`))}\n${printable(item.text)}\n`,
  )
  process.stdout.write(json ? items.map(jsonLine).join('') : shown.join('\n'))
  if (items.length === 0 && !json) console.error('No passage matches.')
}

export async function remove(
  collection: string,
  names: string[],
  flags: Flags & { all?: boolean },
): Promise<void> {
  if (names.length > 0 === Boolean(flags.all)) {
    throw new CommandError('usage', 'Either name the documents to remove, or give --all.')
  }
  const remote = await connect(flags)
  const documents = await readDocuments(remote, collection, flags)
  if (documents.length === 0)
    throw new CommandError('refused', `The collection ${quote(collection)} has no documents.`)
  function find(wanted: string): KnowledgeDocument {
    const found = documents.find(({ id, name }) => wanted === name || wanted === id)
    if (found) return found
    const hint = suggest(
      wanted,
      documents.map(({ name }) => name),
    )
    throw new CommandError('refused', `${collection} has no document named ${quote(wanted)}. ${hint}`)
  }
  for (const { id, name } of flags.all ? documents : new Set(names.map(find))) {
    printResult(`Removed ${name}.`, await remote.client.knowledge.remove({ id }), flags)
  }
}
