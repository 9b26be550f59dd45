/**
 * A scope says who shares what a conversation leaves behind: its memories, work items and files. It is the
 * conversation's audience, except that each service has a scope of its own.
 */
import type { Audience, MemoryAudience } from '@turnkeep/contracts'
import type { IndexSelection } from '@turnkeep/db'

/** The fields of a conversation that decide its scope. */
export interface Place {
  workspaceId: string
  agent: string
  audience: Audience
  issuer: string
}

/** The scope of what an operator has shared with everyone. */
export const WHOLE_WORKSPACE = 'workspace' satisfies MemoryAudience

/** A service's own conversation has the audience `workspace`, but no user and no other service sees it. */
export function scopeOf({ audience, issuer }: Pick<Place, 'audience' | 'issuer'>): MemoryAudience {
  return audience === 'workspace' ? `service:${issuer}` : audience
}

/** The memories that a conversation recalls: those of its scope, and those that its agent shares with everyone. */
export function memoriesVisibleIn(place: Place): IndexSelection {
  const { workspaceId, agent } = place
  return { workspaceId, memory: { agent, audiences: [WHOLE_WORKSPACE, scopeOf(place)] } }
}
