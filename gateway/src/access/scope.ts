/** Where what is learnt in a conversation stays, and what is recalled there. */
import type { Audience, MemoryAudience } from '@turnkeep/contracts'
import type { ShelfReach } from '@turnkeep/db'

/** A conversation's row is one. */
export interface Place {
  workspaceId: string
  agent: string
  audience: Audience
  issuer: string
}

export const AGENT_WIDE = 'workspace' satisfies MemoryAudience

/**
 * A service's own conversation has the audience `workspace`, though no person and no other service sees it.
 * What is learnt there stays with that service.
 */
export function scopeOf({ audience, issuer }: Pick<Place, 'audience' | 'issuer'>): MemoryAudience {
  return audience === 'workspace' ? `service:${issuer}` : audience
}

export function recalledIn(place: Place): ShelfReach {
  const { workspaceId, agent } = place
  return { workspaceId, memory: { agent, audiences: [AGENT_WIDE, scopeOf(place)] } }
}
