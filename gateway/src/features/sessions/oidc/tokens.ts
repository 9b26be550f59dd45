/**
 * A person whom the identity provider signs in acts under a token whose secret nobody has. So an admin sees and
 * revokes it like any other token, and the person's work is checked against it at each action.
 */

import { randomUUID } from 'node:crypto'
import { type Config, type OidcConfig, oidcWorkspaceAndAgents, type Principal } from '@turnkeep/contracts'
import {
  ensurePerson,
  findPersonId,
  hashJson,
  insertToken,
  renewToken,
  setTokenClaims,
  type TokenRow,
  unrevokedTokens,
  unrevokedTokensWithPrefix,
} from '@turnkeep/db'
import { Effect, Layer } from 'effect'
import { serverCaller } from '../../../access/caller.ts'
import { findDisabled } from '../../../access/disabled.ts'
import { newSecret } from '../../../access/secrets.ts'
import type { Claims } from '../../../access/sign-in-claims.ts'
import {
  hasSignInLapsed,
  includesRights,
  isSignInToken,
  issuerOfProvider,
  rightsOfClaims,
  rightsOfToken,
  SIGN_IN_TOKEN_PREFIX,
  tokenNameOf,
} from '../../../access/sign-in-identity.ts'
import { query, retryWhileUnavailable, type Transaction, transaction } from '../../../core/database/store.ts'
import type { NodeServices } from '../../../core/node/node.ts'
import { Reloads } from '../../../core/node/reloads.ts'
import { revokeAndAudit } from '../../tokens/revoking.ts'

/**
 * The token for a person who has just signed in, or undefined if they have no role or are disabled. Their earlier
 * tokens are revoked if these claims give less, and otherwise take these claims.
 */
export async function tokenForSignIn(
  tx: Transaction,
  config: Config,
  oidc: OidcConfig,
  { user, claims }: { user: string; claims: Claims },
): Promise<TokenRow | undefined> {
  const { db } = tx
  const { workspace: workspaceId } = oidcWorkspaceAndAgents(config, oidc)
  const identity = { issuer: issuerOfProvider(oidc), user }
  const rights = rightsOfClaims(config, oidc, claims)
  const personId = await (rights ? ensurePerson : findPersonId)(db, workspaceId, identity)
  if (personId === undefined) return undefined
  const principal: Principal | undefined = rights && {
    kind: 'person',
    personId,
    ...identity,
    role: rights.role,
  }
  // The lock keeps an erasure from passing by before the claims are stored.
  if (principal && (await findDisabled(db, workspaceId, principal, { lock: true }))) return undefined

  const name = tokenNameOf(user)
  let withSameRights: TokenRow | undefined
  for (const token of (await unrevokedTokens(db, workspaceId, { name, personId })).filter(isSignInToken)) {
    if (rights && includesRights(rights, rightsOfToken(token))) {
      await setTokenClaims(db, token, claims)
      if (includesRights(rightsOfToken(token), rights)) withSameRights = token
    } else await revokeAndAudit(tx, token, token.principal, 'claims')
  }
  if (!rights || !principal) return undefined

  const fresh = { id: randomUUID(), workspaceId, name, hash: hashJson(newSecret()), principal, claims }
  const token = withSameRights ?? (await insertToken(db, { ...fresh, agents: rights.agents }))
  return renewToken(db, token, oidc.sessionLife)
}

const revokeLapsedSignIns = Effect.fnUntraced(function* (config: Config) {
  const tokens = yield* query((db) => unrevokedTokensWithPrefix(db, SIGN_IN_TOKEN_PREFIX))
  for (const token of tokens.filter((each) => hasSignInLapsed(each, config)))
    yield* transaction((tx) => revokeAndAudit(tx, token, serverCaller(config).principal, 'config'))
})

/** At a gateway's start and at each reload, revokes the sign-ins that its config refuses, so that no later config revives them. */
export const revokingLapsedSignIns: Layer.Layer<never, never, NodeServices | Reloads> = Layer.effectDiscard(
  Effect.gen(function* () {
    const revoke = (config: Config) => Effect.orDie(retryWhileUnavailable(revokeLapsedSignIns(config)))
    yield* Effect.orDie((yield* Reloads).follow(({ config }) => Effect.succeed(revoke(config))))
  }),
)
