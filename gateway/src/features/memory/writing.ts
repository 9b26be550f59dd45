/**
 * Every change to memory is made here, together with its audit entry. Viewers can read the audit log, so an entry never
 * contains the text of a memory.
 */
import {
  type Mark,
  type MemoryAudience,
  type MemorySource,
  markToPassOn,
  type Principal,
} from '@turnkeep/contracts'
import {
  deleteItems,
  findMemoryByHash,
  hashJson,
  insertAudit,
  insertItems,
  lockSearchIndex,
  type MemoryRow,
  type NewItem,
  type SearchIndexRow,
  type Sql,
} from '@turnkeep/db'
import { termsOf } from '../search/terms.ts'

/** Whose memory it is. Each combination of agent and audience has a search index of its own. */
export interface Owner {
  workspaceId: string
  agent: string
  audience: MemoryAudience
}

export interface NewMemory {
  text: string
  source: MemorySource
  /** The mark of the conversation in which a model wrote it. */
  mark: Mark
  /** The id of the memory that this one replaces, which must have the same owner. */
  replaces?: string | undefined
  maxItems?: number
}

export type WrittenMemory = MemoryRow & { duplicate: boolean }

/** Texts that differ only in case, spacing or a last full stop are the same memory. */
export function toItem(text: string): NewItem {
  const normalised = text
    .normalize('NFC')
    .toLowerCase()
    .replace(/\s+/g, ' ')
    .replace(/ ?[.!。！]$/, '')
  return { text, digest: hashJson(normalised), terms: termsOf(text) }
}

function lockMemories(db: Sql, { workspaceId, agent, audience }: Owner): Promise<SearchIndexRow> {
  return lockSearchIndex(db, { workspaceId, kind: 'memory', name: agent, audience })
}

function auditMemory(
  db: Sql,
  owner: Owner,
  actor: Principal,
  what: string,
  target: string,
  extraDetail = {},
): Promise<void> {
  const { workspaceId, agent, audience } = owner
  return insertAudit(db, { workspaceId, actor, what, target, detail: { agent, audience, ...extraDetail } })
}

/**
 * Returns `full` if the owner already has `maxItems` memories, and `gone` if the memory to replace no longer exists. In
 * both cases nothing is changed.
 */
export async function writeMemory(
  db: Sql,
  owner: Owner,
  { text, source, mark, replaces, maxItems = Number.POSITIVE_INFINITY }: NewMemory,
): Promise<WrittenMemory | 'full' | 'gone'> {
  const index = await lockMemories(db, owner)
  if (replaces !== undefined && (await deleteItems(db, index, [replaces])).length === 0) return 'gone'
  const item = toItem(text)
  const hasRoom = replaces !== undefined || index.items < maxItems
  const duplicate =
    !hasRoom || (await insertItems(db, index, { source, mark: markToPassOn(mark) }, [item])).length === 0
  const memory = await findMemoryByHash(db, index, item.digest)
  if (!memory) return 'full'
  if (replaces !== undefined) {
    await auditMemory(db, owner, source.principal, 'memory.replaced', replaces, { by: memory.id })
  }
  if (!duplicate)
    await auditMemory(db, owner, source.principal, 'memory.written', memory.id, { source: source.kind })
  return { ...memory, duplicate }
}

/** Returns false if the memory had already been forgotten. */
export async function forgetMemory(db: Sql, owner: Owner, id: string, actor: Principal): Promise<boolean> {
  const [deletedId] = await deleteItems(db, await lockMemories(db, owner), [id])
  if (deletedId) await auditMemory(db, owner, actor, 'memory.forgotten', deletedId)
  return deletedId !== undefined
}
