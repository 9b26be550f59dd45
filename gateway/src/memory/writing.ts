/** Every change to memory, with its audit entry. An entry holds no text, as viewers read the audit log. */
import type { MemoryAudience, MemorySource, Principal } from '@turnkeep/contracts'
import {
  deleteItems,
  findMemoryByDigest,
  insertAudit,
  insertItems,
  lockShelf,
  type MemoryRow,
  type NewItem,
  type ShelfRow,
  type Sql,
} from '@turnkeep/db'
import { digest } from '../digest.ts'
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
  return { text, digest: digest(plain), terms: termsOf(text) }
}

function lock(tx: Sql, { workspaceId, agent, audience }: Owner): Promise<ShelfRow> {
  return lockShelf(tx, { workspaceId, kind: 'memory', name: agent, audience })
}

function audit(
  tx: Sql,
  owner: Owner,
  actor: Principal,
  what: string,
  target: string,
  more = {},
): Promise<void> {
  const { workspaceId, agent, audience } = owner
  return insertAudit(tx, { workspaceId, actor, what, target, detail: { agent, audience, ...more } })
}

/** Changes nothing when the audience is `full`, or when what it replaces is `gone`. */
export async function writeMemory(
  tx: Sql,
  owner: Owner,
  { text, source, replaces, maxItems = Number.POSITIVE_INFINITY }: Writing,
): Promise<Written | 'full' | 'gone'> {
  const shelf = await lock(tx, owner)
  if (replaces !== undefined && (await deleteItems(tx, shelf, [replaces])).length === 0) return 'gone'
  const item = toItem(text)
  const hasRoom = replaces !== undefined || shelf.items < maxItems
  const duplicate = !hasRoom || (await insertItems(tx, shelf, { source }, [item])).length === 0
  const memory = await findMemoryByDigest(tx, shelf, item.digest)
  if (!memory) return 'full'
  if (replaces !== undefined) {
    await audit(tx, owner, source.principal, 'memory.replaced', replaces, { by: memory.id })
  }
  if (!duplicate)
    await audit(tx, owner, source.principal, 'memory.written', memory.id, { source: source.kind })
  return { ...memory, duplicate }
}

/** False if it was gone already. */
export async function forgetMemory(tx: Sql, owner: Owner, id: string, actor: Principal): Promise<boolean> {
  const [gone] = await deleteItems(tx, await lock(tx, owner), [id])
  if (gone) await audit(tx, owner, actor, 'memory.forgotten', gone)
  return gone !== undefined
}
