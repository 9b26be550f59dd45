import type { Principal } from '@turnkeep/contracts'
import type { Generated } from 'kysely'

export interface ConnectionKey {
  workspaceId: string
  source: string
  holder: string
}

export interface ConnectionTables {
  connections: ConnectionKey & {
    id: Generated<string>
    recipient: string
    sealed: string | null
    version: string
    scopes: string[]
    connectedBy: Principal
    connectedAt: Generated<Date>
    refreshAt: Date | null
    refreshClaim: string | null
    refreshNode: string | null
    refreshUntil: Date | null
  }
  connectionLinks: ConnectionKey & {
    digest: string
    principal: Principal
    sealed: string | null
    expiresAt: Date
  }
  connectionRequests: ConnectionKey & {
    actionId: string
    conversationId: string
    turnId: string
    ancestors: string[]
    scopes: string[]
    asks: number
    expiresAt: Date | null
  }
}
