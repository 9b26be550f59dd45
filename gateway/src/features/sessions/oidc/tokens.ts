/**
 * Someone whom the provider vouches for acts under a token whose secret nobody has. So an admin sees and revokes
 * it like any other, and what they set going is checked against it at each action.
 */

import { randomUUID } from 'node:crypto'
import {
  type Config,
  type OidcConfig,
  oidcWorkspaceAndAgents,
  type Principal,
  SIGN_IN_ROLES,
  type SignInRole,
} from '@turnkeep/contracts'
import {
  ensurePerson,
  findPersonId,
  hashJson,
  insertAudit,
  insertToken,
  renewToken,
  revokeToken,
  type TokenRow,
  unrevokedTokens,
} from '@turnkeep/db'
import { findDisabled } from '../../../access/disabled.ts'
import { newSecret } from '../../../access/secrets.ts'
import { issuerOfProvider, tokenNameOf } from '../../../access/sign-in-identity.ts'
import type { Transaction } from '../../../core/database/store.ts'

export interface Vouched {
  user: string
  role: SignInRole | undefined
}

const STRONGEST_FIRST: readonly string[] = SIGN_IN_ROLES

type Rights = Pick<TokenRow, 'agents'> & { role: string }

function covers(rights: Rights, other: Rights): boolean {
  const rank = ({ role }: Rights): number => STRONGEST_FIRST.indexOf(role)
  const { agents } = rights
  return (
    rank(rights) <= rank(other) &&
    (!agents || (other.agents?.every((name) => agents.includes(name)) ?? false))
  )
}

const rightsOf = ({ principal, agents }: TokenRow): Rights => ({ role: principal.role, agents })

/** Revokes what the person was given before and has lost since. Undefined for someone who has no role or is disabled. */
export async function tokenFor(
  { db, hint }: Transaction,
  config: Config,
  oidc: OidcConfig,
  { user, role }: Vouched,
): Promise<TokenRow | undefined> {
  const { workspace: workspaceId, agents: all } = oidcWorkspaceAndAgents(config, oidc)
  const identity = { issuer: issuerOfProvider(oidc), user }
  const personId = await (role ? ensurePerson : findPersonId)(db, workspaceId, identity)
  if (personId === undefined) return undefined
  const name = tokenNameOf(user)
  const rights = role && { role, agents: role === 'user' ? (oidc.userAgents ?? all.slice(0, 1)) : null }

  let same: TokenRow | undefined
  for (const token of await unrevokedTokens(db, workspaceId, { name, personId })) {
    if (rights && covers(rights, rightsOf(token))) {
      if (covers(rightsOf(token), rights)) same = token
      continue
    }
    await revokeToken(db, token)
    hint({ kind: 'revoked', key: token.id })
    const { id: target, principal: actor } = token
    const detail = { name, role: actor.role, because: 'claims' }
    await insertAudit(db, { workspaceId, actor, what: 'token.revoked', target, detail })
  }
  if (!rights) return undefined

  const principal: Principal = { kind: 'person', personId, ...identity, role: rights.role }
  if (await findDisabled(db, workspaceId, principal, { lock: true })) return undefined
  const fresh = { id: randomUUID(), workspaceId, name, hash: hashJson(newSecret()), principal }
  return renewToken(
    db,
    same ?? (await insertToken(db, { ...fresh, agents: rights.agents })),
    oidc.sessionLife,
  )
}
