/** What a surface's lists say about a sender. */
import type { SurfaceConfig } from '@turnkeep/contracts'
import { findPairingOf, type Sql, type SurfaceRef } from '@turnkeep/db'

interface Member {
  user: string
  groups?: string[] | undefined
}

export function isListed(ids: readonly string[], id: string): boolean {
  return ids.includes(id) || ids.includes('*')
}

export function isInAllowList(
  list: { users: string[]; groups: string[] },
  { user, groups = [] }: Member,
): boolean {
  return list.users.includes(user) || groups.some((group) => list.groups.includes(group))
}

export async function mayMessageDirectly(
  db: Sql,
  ref: SurfaceRef,
  { allow, operators }: SurfaceConfig,
  member: Member,
): Promise<boolean> {
  if (allow.users.includes('*') || isInAllowList(allow, member) || isInAllowList(operators, member))
    return true
  return (await findPairingOf(db, ref, member.user))?.status === 'confirmed'
}
