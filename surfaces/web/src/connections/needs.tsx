/** What waits for the reader: accounts to connect, and consents to give. */
import { type Approval, type Connection, principalId } from '@turnkeep/contracts'
import type { ReactNode } from 'react'
import { useRead } from '../api/hooks.ts'
import { useMe } from '../api/me.ts'
import { t } from '../text/index.ts'
import { Badge } from '../ui/badge.tsx'

/** Empty until it is loaded. */
export const useConnections = (): Connection[] => useRead('connections.list', {}).data?.items ?? []

/** A `user` sees neither the inbox nor a shared conversation, so this is where they find these. */
export function useConsents(): Approval[] {
  const own = principalId(useMe().principal)
  const hasOwnAccount = useConnections().some(
    ({ identity, state }) => identity === 'person' && state !== 'missing',
  )
  const pending = useRead('approvals.list', hasOwnAccount ? { status: 'pending', limit: 200 } : null)
  return (pending.data?.items ?? []).filter(
    ({ consentTo, approvers }) => consentTo !== null && approvers.includes(own),
  )
}

export function ConnectionCount(): ReactNode {
  const count = useConnections().filter(({ waiting }) => waiting.length > 0).length + useConsents().length
  if (count === 0) return null
  return (
    <Badge tone="accent" title={t.connections.count(count)} className="ml-auto tabular-nums">
      {count}
    </Badge>
  )
}
