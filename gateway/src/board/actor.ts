/** Who is working on the board, and so what they see and what rights their work has. */
import {
  type Audience,
  type Config,
  findAgent,
  type MemoryAudience,
  quote,
  type Route,
  suggest,
} from '@turnkeep/contracts'
import { findTokenBy, type Maker, type Sql } from '@turnkeep/db'
import { whyNotCallable } from '../children/callable.ts'
import { audienceOf } from '../memory/audience.ts'
import { refuse } from '../refusal.ts'

export interface Actor extends Maker {
  workspaceId: string
  audience: Audience
  issuer: string
  /** Where an agent is acting for the principal. */
  from?: { conversationId: string; agent: string; route: Route } | undefined
}

export function makerOf({ principal, tokenId, mandate }: Maker): Maker {
  return { principal, tokenId, mandate }
}

export function scopeOf({
  workspaceId,
  audience,
  issuer,
}: Pick<Actor, 'workspaceId' | 'audience' | 'issuer'>): MemoryAudience {
  return audienceOf({ workspaceId, audience, issuer, agent: '' })
}

/** Work goes only to agents that the actor's token reaches, and that the acting agent may call. */
export async function checkAgents(
  tx: Sql,
  config: Config,
  actor: Actor,
  agents: readonly (string | null | undefined)[],
): Promise<void> {
  const { workspaceId, tokenId, from } = actor
  const token = from || tokenId === null ? undefined : await findTokenBy(tx, 'id', tokenId)
  const reached = (token?.agents ?? Object.keys(config.agents)).filter(
    (name) => findAgent(config, name)?.workspace === workspaceId,
  )
  for (const agent of new Set(agents.map((name) => resolveAgent(actor, name)))) {
    if (typeof agent !== 'string') continue
    const refusal = from && (await whyNotCallable(tx, config, actor, from.agent, agent))
    if (refusal) throw refuse('unknown_agent', refusal)
    if (!reached.includes(agent))
      throw refuse(
        'unknown_agent',
        `This token reaches no agent named ${quote(agent)}. ${suggest(agent, reached)}`,
      )
  }
}

/** A model need not know its agent's name. */
export function resolveAgent<Name extends string | null | undefined>(
  { from }: Actor,
  name: Name,
): Name | string {
  return name === 'self' && from ? from.agent : name
}
