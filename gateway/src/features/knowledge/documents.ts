/**
 * Adds, replaces and removes documents. Each change is one transaction, so a search never sees a half-replaced
 * document.
 */
import { messageOf, type Principal } from '@turnkeep/contracts'
import {
  type DocumentView,
  deleteDocument,
  deleteItems,
  hashJson,
  insertAudit,
  insertItems,
  lockSearchIndex,
  type NewItem,
  putDocument,
  readPassages,
  type SearchIndexRow,
  type Sql,
} from '@turnkeep/db'
import { runTask, TaskFailed, type TaskOwner } from '@turnkeep/runtime'
import { Array as Arrays, Effect } from 'effect'
import { type Refusal, refuse, unavailable } from '../../access/refusal.ts'
import { termsOf } from '../search/terms.ts'

const MAX_PASSAGES = 10_000
const SPLIT_DEADLINE_MS = 30_000
/** How many passages one statement writes. */
const PASSAGES_PER_BATCH = 100
/** How many passages get their terms before other work gets the event loop. */
const PASSAGES_PER_SLICE = 10

export type DocumentAddress = Pick<DocumentView, 'workspaceId' | 'collection' | 'name'>

export interface PreparedDocument {
  characters: number
  passages: NewItem[]
}

/**
 * Splits a text into passages and finds their terms. This is slow for a long text, so it runs before the transaction.
 */
export const prepareDocument = Effect.fnUntraced(function* (
  text: string,
  owner: TaskOwner,
): Effect.fn.Return<PreparedDocument, Refusal> {
  const options = { owner, deadlineMs: SPLIT_DEADLINE_MS, size: text.length }
  const texts = yield* Effect.tryPromise({
    try: (signal) => runTask('splitDocument', { text, maxPassages: MAX_PASSAGES }, { ...options, signal }),
    catch(error) {
      const detail = `The document could not be split, because ${messageOf(error)}.`
      return error instanceof TaskFailed && error.isBusy ? unavailable(detail) : refuse('too_large', detail)
    },
  })
  if (!texts) {
    return yield* refuse('too_large', `A document may have ${MAX_PASSAGES} passages. Split it into several.`)
  }
  const passages: NewItem[] = []
  for (const batch of Arrays.chunksOf(texts, PASSAGES_PER_SLICE)) {
    passages.push(...batch.map((text) => ({ text, digest: hashJson(text), terms: termsOf(text) })))
    yield* Effect.yieldNow
  }
  return { characters: text.length, passages }
})

function lockCollection(db: Sql, { workspaceId, collection }: DocumentAddress): Promise<SearchIndexRow> {
  return lockSearchIndex(db, { workspaceId, kind: 'knowledge', name: collection, audience: 'workspace' })
}

async function deletePassages(db: Sql, index: SearchIndexRow, passages: { id: string }[]): Promise<void> {
  for (const batch of Arrays.chunksOf(passages, PASSAGES_PER_BATCH))
    await deleteItems(
      db,
      index,
      batch.map(({ id }) => id),
    )
}

function auditDocument(
  db: Sql,
  address: DocumentAddress,
  actor: Principal,
  what: string,
  target: string,
): Promise<void> {
  const { workspaceId, collection, name } = address
  return insertAudit(db, { workspaceId, actor, what, target, detail: { collection, name } })
}

/**
 * Adds the document, or replaces the one of the same name, and returns its id. Unchanged passages keep their ids and
 * embeddings. A passage that the embedding model refused is stored anew, so that it is tried again.
 */
export async function addDocument(
  db: Sql,
  address: DocumentAddress,
  { characters, passages }: PreparedDocument,
  actor: Principal,
): Promise<string> {
  const index = await lockCollection(db, address)
  const documentId = await putDocument(db, index, address.name, characters)
  const newHashes = new Set(passages.map((passage) => passage.digest))
  const stored = await readPassages(db, documentId)
  const keptHashes = new Set(
    stored.flatMap((old) => (newHashes.has(old.digest) && !old.embedError ? old.digest : [])),
  )
  await deletePassages(
    db,
    index,
    stored.filter((old) => !keptHashes.has(old.digest)),
  )
  const added = passages.filter((passage) => !keptHashes.has(passage.digest))
  for (const batch of Arrays.chunksOf(added, PASSAGES_PER_BATCH))
    await insertItems(db, index, { documentId }, batch)
  await auditDocument(db, address, actor, 'document.added', documentId)
  return documentId
}

/** Returns false if the document had already been removed. */
export async function removeDocument(db: Sql, document: DocumentView, actor: Principal): Promise<boolean> {
  const index = await lockCollection(db, document)
  await deletePassages(db, index, await readPassages(db, document.id))
  const existed = await deleteDocument(db, document.id)
  if (existed) await auditDocument(db, document, actor, 'document.removed', document.id)
  return existed
}
