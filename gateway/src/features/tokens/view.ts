import type { Token } from '@turnkeep/contracts'
import type { TokenRow } from '@turnkeep/db'

export function toToken({ id, workspaceId, name, principal, agents, mintedBy, ...times }: TokenRow): Token {
  return {
    id,
    workspace: workspaceId,
    name,
    role: principal.role,
    principal,
    agents,
    mintedBy,
    createdAt: times.createdAt.toISOString(),
    expiresAt: times.expiresAt?.toISOString() ?? null,
    revokedAt: times.revokedAt?.toISOString() ?? null,
  }
}
