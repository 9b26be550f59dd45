import { type Config, findAgent, quote, suggest } from '@turnkeep/contracts'
import { findTokenBy, type Sql, type TurnRow } from '@turnkeep/db'

/** Why the agent `from` may not pass work to `to` for this turn, if it may not. */
export async function whyNotCallable(
  db: Sql,
  config: Config,
  { workspaceId, tokenId }: Pick<TurnRow, 'workspaceId' | 'tokenId'>,
  from: string,
  to: string,
): Promise<string | undefined> {
  if (to === from) return undefined
  const listed = findAgent(config, from)?.delegation.agents ?? []
  if (!listed.includes(to) || findAgent(config, to)?.workspace !== workspaceId) {
    return `You may not call an agent named ${quote(to)}. ${suggest(to, listed)}`
  }
  const token = tokenId === null ? undefined : await findTokenBy(db, 'id', tokenId)
  return token?.agents?.includes(to) === false ? `Whoever asked for this has no access to ${to}.` : undefined
}
