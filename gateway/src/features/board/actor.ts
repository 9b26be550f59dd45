/** Who is working on the board, and so what they see and what rights their work has. */
import { type Audience, type Config, findAgent, quote, type Route, suggest } from '@turnkeep/contracts'
import type { Maker, Sql } from '@turnkeep/db'
import { authorityOf, reachesAgent } from '../../access/authority.ts'
import { refuse } from '../../access/refusal.ts'
import { mayPassWorkTo } from '../../access/standing.ts'
import { whyNotCallable } from '../children/callable.ts'

export interface Actor extends Maker {
  workspaceId: string
  audience: Audience
  issuer: string
  /** Where an agent is acting for the principal. */
  from?: { conversationId: string; agent: string; route: Route } | undefined
}

export function makerOf({ authority, lineage }: Maker): Maker {
  return { authority: authorityOf(authority), lineage }
}

/** Work goes only to agents that the actor's token reaches, and that the acting agent may call. */
export async function checkAgents(
  db: Sql,
  config: Config,
  actor: Actor,
  agents: readonly (string | null | undefined)[],
): Promise<void> {
  const { workspaceId, authority, from } = actor
  const reached = Object.keys(config.agents).filter(
    (name) => findAgent(config, name)?.workspace === workspaceId && reachesAgent(authority, name),
  )
  for (const agent of new Set(agents.map((name) => resolveAgent(actor, name)))) {
    if (typeof agent !== 'string') continue
    const refusal = from && (await whyNotCallable(db, config, actor, from.agent, agent))
    if (refusal) throw refuse('unknown_agent', refusal)
    if (!reached.includes(agent) || !(await mayPassWorkTo(db, authority, agent)))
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
