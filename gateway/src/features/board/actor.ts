/**
 * An actor is whoever changes the board: a caller of the API, an agent in a turn, a schedule or a webhook. It decides
 * the audience of new work, and the authority that its tasks run with.
 */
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
  /** Set if an agent is acting for the principal: the agent, and the conversation that it acts in. */
  from?: { conversationId: string; agent: string; route: Route } | undefined
}

/**
 * What is stored with an item, a task or a signal as its `maker`: the authority and lineage that its turns will have.
 */
export function makerOf({ authority, lineage }: Maker): Maker {
  return { authority: authorityOf(authority), lineage }
}

/** Refuses any of `agents` that the actor's token does not reach, or that the acting agent may not call. */
export async function checkAgentsAreCallable(
  db: Sql,
  config: Config,
  actor: Actor,
  agents: readonly (string | null | undefined)[],
): Promise<void> {
  const { workspaceId, authority, from } = actor
  const reachable = Object.keys(config.agents).filter(
    (name) => findAgent(config, name)?.workspace === workspaceId && reachesAgent(authority, name),
  )
  for (const agent of new Set(agents.map((name) => resolveAgent(actor, name)))) {
    if (typeof agent !== 'string') continue
    const refusal = from && (await whyNotCallable(db, config, actor, from.agent, agent))
    if (refusal) throw refuse('unknown_agent', refusal)
    if (!reachable.includes(agent) || !(await mayPassWorkTo(db, authority, agent)))
      throw refuse(
        'unknown_agent',
        `This token reaches no agent named ${quote(agent)}. ${suggest(agent, reachable)}`,
      )
  }
}

/** Turns `self` into the name of the acting agent, which a model may not know. */
export function resolveAgent<Name extends string | null | undefined>(
  { from }: Actor,
  name: Name,
): Name | string {
  return name === 'self' && from ? from.agent : name
}
