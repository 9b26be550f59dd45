import { setTimeout as sleep } from 'node:timers/promises'
import { TurnkeepError } from '@turnkeep/client'
import { type KnowledgeDocument, quote, SetupError } from '@turnkeep/contracts'
import { CommandError } from '../exit.ts'
import { connect, type Remote } from '../remote/connect.ts'
import { printResult } from '../terminal/table.ts'
import { printable } from '../terminal/text.ts'
import { type Entry, findFiles } from './files.ts'
import { readDocument } from './formats.ts'
import { describeState, type Flags, readDocuments } from './knowledge.ts'

const POLL_MS = 1000

const pluralise = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`

/** Throws a `SetupError` for a problem that concerns only this file. */
async function addFile(
  { client }: Remote,
  collection: string,
  { path, name, problem }: Entry,
  { workspace }: Flags,
): Promise<KnowledgeDocument> {
  if (problem) throw new SetupError(`${path}: ${problem}`)
  const text = await readDocument(path)
  return client.knowledge.add({ collection, name, text, workspace }).catch((error: unknown) => {
    const isAboutFile =
      error instanceof TurnkeepError && (error.code === 'too_large' || /^(name|text):/.test(error.message))
    throw isAboutFile ? new SetupError(`${path}: ${error.message}`) : error
  })
}

/** Waits until the documents are embedded, and returns those for which that failed. */
async function awaitEmbedding(read: () => Promise<KnowledgeDocument[]>): Promise<KnowledgeDocument[]> {
  let shown = ''
  while (true) {
    const documents = await read()
    const total = (key: 'embedded' | 'passages'): number =>
      documents.reduce((sum, each) => sum + each[key], 0)
    const progress = `Embedded ${total('embedded')} of ${pluralise(total('passages'), 'passage')}.`
    if (progress !== shown) console.error(progress)
    shown = progress
    if (documents.every(({ state }) => state !== 'embedding')) return documents.filter(({ error }) => error)
    await sleep(POLL_MS)
  }
}

export async function add(
  collection: string,
  paths: string[],
  flags: Flags & { wait?: boolean },
): Promise<void> {
  const remote = await connect(flags)
  const { entries, skipped } = findFiles(paths)
  if (skipped > 0) console.error(`Skipping ${pluralise(skipped, 'file')} of other types.`)
  if (entries.length === 0)
    throw new CommandError('setup', 'There is no Markdown, text, HTML or PDF file to add.')

  const added: KnowledgeDocument[] = []
  for (const [index, entry] of entries.entries()) {
    const place = `[${index + 1}/${entries.length}]`
    try {
      const document = await addFile(remote, collection, entry, flags)
      added.push(document)
      printResult(
        `${place} ${document.name}: ${pluralise(document.passages, 'passage')}, ${document.state}`,
        document,
        flags,
      )
    } catch (error) {
      if (!(error instanceof SetupError)) throw error
      console.error(printable(`${place} ${error.message}`))
    }
  }
  if (added[0]?.agents.length === 0) {
    console.error(`No agent reads ${quote(collection)} yet: add it to an agent's "knowledge" in the config.`)
  }

  const ids = new Set(added.map(({ id }) => id))
  const reread = async (): Promise<KnowledgeDocument[]> =>
    (await readDocuments(remote, collection, flags)).filter(({ id }) => ids.has(id))
  const mustWait = flags.wait && added.some(({ state }) => state !== 'ready')
  const unembedded = mustWait ? await awaitEmbedding(reread) : []
  for (const document of unembedded) console.error(printable(`${document.name} ${describeState(document)}`))
  const failed = entries.length - added.length + unembedded.length
  if (failed > 0) throw new CommandError('setup', `${failed} of ${pluralise(entries.length, 'file')} failed.`)
}
