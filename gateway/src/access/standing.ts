/** Work outlives the request that began it, so its principal's rights are checked again before each effect. */

import {
  type Audience,
  type Config,
  isPrivate,
  isSurfaceIssuer,
  issuerOf,
  type Principal,
  surfacesIn,
} from '@turnkeep/contracts'
import { findTokenBy, type Sql, tokenStillStands } from '@turnkeep/db'
import { findDisabled } from './disabled.ts'
import { hasLostProvider, isOfOtherProvider } from './sign-in-identity.ts'
import { isAmongOn, isListed, mayMessageDirectly } from './surface-lists.ts'

export interface Asker {
  workspaceId: string
  principal: Principal
  tokenId: string | null
  audience: Audience
}

/** Their groups are those of the time when they asked. */
async function isStillLetIn(
  db: Sql,
  { workspaceId, principal, audience }: Asker,
  config: Config,
): Promise<boolean> {
  if (principal.kind !== 'person') return true
  const found = surfacesIn(config, workspaceId).find((entry) => issuerOf(...entry) === principal.issuer)
  if (!found) return !isSurfaceIssuer(principal.issuer)
  const [surface, settings] = found
  if (principal.role === 'operator' && !isAmongOn(settings.operators, principal)) return false
  if (isPrivate(audience)) return mayMessageDirectly(db, { workspaceId, surface }, settings, principal)
  const here = `channel:${principal.issuer}/`
  // A private thread's id follows its channel's.
  const [channel = ''] = audience.slice(here.length).split('/')
  return !audience.startsWith(here) || isListed(settings.allow.channels, channel)
}

export async function stillHasAccess(db: Sql, asker: Asker, agent: string, config: Config): Promise<boolean> {
  const { tokenId: id, workspaceId } = asker
  if (await findDisabled(db, workspaceId, asker.principal)) return false
  if (id === null) return isStillLetIn(db, asker, config)
  const token = isOfOtherProvider(asker.principal, config) && (await findTokenBy(db, 'id', id))
  if (token && hasLostProvider(token, config)) return false
  return tokenStillStands(db, { id, workspaceId }, agent)
}
