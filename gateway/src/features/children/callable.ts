import { type Config, findAgent, quote, suggest } from '@turnkeep/contracts'
import type { Sql, TurnRow } from '@turnkeep/db'
import { mayPassWorkTo } from '../../access/standing.ts'

/** Why the agent `from` may not pass work to the agent `to` under this authority. Undefined if it may. */
export async function whyNotCallable(
  db: Sql,
  config: Config,
  { workspaceId, authority }: Pick<TurnRow, 'workspaceId' | 'authority'>,
  from: string,
  to: string,
): Promise<string | undefined> {
  if (to === from) return undefined
  const listed = findAgent(config, from)?.delegation.agents ?? []
  if (!listed.includes(to) || findAgent(config, to)?.workspace !== workspaceId) {
    return `You may not call an agent named ${quote(to)}. ${suggest(to, listed)}`
  }
  return (await mayPassWorkTo(db, authority, to))
    ? undefined
    : `Whoever asked for this has no access to ${to}.`
}
