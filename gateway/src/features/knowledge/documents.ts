/** A document changes in one transaction, so a search sees the old one or the new, and never half of either. */
import type { Principal } from '@turnkeep/contracts'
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
import { Array as Arrays, Effect } from 'effect'
import { type Refusal, refuse } from '../../access/refusal.ts'
import { termsOf } from '../search/terms.ts'
import { passagesOf } from './passages.ts'

const MAX_PASSAGES = 10_000
/** Passages for one statement, and for one stretch of the event loop. */
const BATCH = 100

export type DocumentAddress = Pick<DocumentView, 'workspaceId' | 'collection' | 'name'>

export interface Prepared {
  characters: number
  passages: NewItem[]
}

export const prepare = Effect.fnUntraced(function* (text: string): Effect.fn.Return<Prepared, Refusal> {
  const texts = passagesOf(text)
  if (texts.length > MAX_PASSAGES) {
    return yield* refuse('too_large', `A document may have ${MAX_PASSAGES} passages. Split it into several.`)
  }
  const passages: NewItem[] = []
  for (const batch of Arrays.chunksOf(texts, BATCH)) {
    passages.push(...batch.map((text) => ({ text, digest: hashJson(text), terms: termsOf(text) })))
    yield* Effect.yieldNow
  }
  return { characters: text.length, passages }
})

function lock(db: Sql, { workspaceId, collection }: DocumentAddress): Promise<SearchIndexRow> {
  return lockSearchIndex(db, { workspaceId, kind: 'knowledge', name: collection, audience: 'workspace' })
}

async function deletePassages(db: Sql, shelf: SearchIndexRow, passages: { id: string }[]): Promise<void> {
  for (const batch of Arrays.chunksOf(passages, BATCH))
    await deleteItems(
      db,
      shelf,
      batch.map(({ id }) => id),
    )
}

function audit(
  db: Sql,
  address: DocumentAddress,
  actor: Principal,
  what: string,
  target: string,
): Promise<void> {
  const { workspaceId, collection, name } = address
  return insertAudit(db, { workspaceId, actor, what, target, detail: { collection, name } })
}

/** Unchanged passages keep their ids and embeddings, but for those that the model refused. Gives its id. */
export async function addDocument(
  db: Sql,
  address: DocumentAddress,
  { characters, passages }: Prepared,
  actor: Principal,
): Promise<string> {
  const shelf = await lock(db, address)
  const documentId = await putDocument(db, shelf, address.name, characters)
  const wanted = new Set(passages.map((passage) => passage.digest))
  const stored = await readPassages(db, documentId)
  const kept = new Set(stored.flatMap((old) => (wanted.has(old.digest) && !old.embedError ? old.digest : [])))
  await deletePassages(
    db,
    shelf,
    stored.filter((old) => !kept.has(old.digest)),
  )
  const fresh = passages.filter((passage) => !kept.has(passage.digest))
  for (const batch of Arrays.chunksOf(fresh, BATCH)) await insertItems(db, shelf, { documentId }, batch)
  await audit(db, address, actor, 'document.added', documentId)
  return documentId
}

/** False if it was gone already. */
export async function removeDocument(db: Sql, document: DocumentView, actor: Principal): Promise<boolean> {
  const shelf = await lock(db, document)
  await deletePassages(db, shelf, await readPassages(db, document.id))
  const wasThere = await deleteDocument(db, document.id)
  if (wasThere) await audit(db, document, actor, 'document.removed', document.id)
  return wasThere
}
