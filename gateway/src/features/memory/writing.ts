/** Every change to memory, with its audit entry. An entry holds no text, as viewers read the audit log. */
import type { MemoryAudience, MemorySource, Principal } from '@turnkeep/contracts'
import {
  deleteItems,
  findMemoryByDigest,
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

export interface Owner {
  workspaceId: string
  agent: string
  audience: MemoryAudience
}

export interface Writing {
  text: string
  source: MemorySource
  /** The id of a memory of the same owner. */
  replaces?: string | undefined
  maxItems?: number
}

export type Written = MemoryRow & { duplicate: boolean }

/** Texts that differ only in case, spacing or a last full stop are the same memory. */
export function toItem(text: string): NewItem {
  const plain = text
    .normalize('NFC')
    .toLowerCase()
    .replace(/\s+/g, ' ')
    .replace(/ ?[.!。！]$/, '')
  return { text, digest: hashJson(plain), terms: termsOf(text) }
}

function lock(db: Sql, { workspaceId, agent, audience }: Owner): Promise<SearchIndexRow> {
  return lockSearchIndex(db, { workspaceId, kind: 'memory', name: agent, audience })
}

function audit(
  db: Sql,
  owner: Owner,
  actor: Principal,
  what: string,
  target: string,
  more = {},
): Promise<void> {
  const { workspaceId, agent, audience } = owner
  return insertAudit(db, { workspaceId, actor, what, target, detail: { agent, audience, ...more } })
}

/** Changes nothing when the audience is `full`, or when what it replaces is `gone`. */
export async function writeMemory(
  db: Sql,
  owner: Owner,
  { text, source, replaces, maxItems = Number.POSITIVE_INFINITY }: Writing,
): Promise<Written | 'full' | 'gone'> {
  const shelf = await lock(db, owner)
  if (replaces !== undefined && (await deleteItems(db, shelf, [replaces])).length === 0) return 'gone'
  const item = toItem(text)
  const hasRoom = replaces !== undefined || shelf.items < maxItems
  const duplicate = !hasRoom || (await insertItems(db, shelf, { source }, [item])).length === 0
  const memory = await findMemoryByDigest(db, shelf, item.digest)
  if (!memory) return 'full'
  if (replaces !== undefined) {
    await audit(db, owner, source.principal, 'memory.replaced', replaces, { by: memory.id })
  }
  if (!duplicate)
    await audit(db, owner, source.principal, 'memory.written', memory.id, { source: source.kind })
  return { ...memory, duplicate }
}

/** False if it was gone already. */
export async function forgetMemory(db: Sql, owner: Owner, id: string, actor: Principal): Promise<boolean> {
  const [gone] = await deleteItems(db, await lock(db, owner), [id])
  if (gone) await audit(db, owner, actor, 'memory.forgotten', gone)
  return gone !== undefined
}
