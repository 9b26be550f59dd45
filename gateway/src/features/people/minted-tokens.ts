/**
 * What becomes of the tokens that a disabled person minted. They have seen each secret, so staff tokens are revoked.
 * The others keep applications and executors running, so they stay valid and are listed for an admin to judge.
 */
import { type DisabledPerson, isOperator, type Principal } from '@turnkeep/contracts'
import {
  deleteSessionsOf,
  type PersonRow,
  type Sql,
  type TokenRow,
  tokensDescendedFrom,
  validTokensOfService,
} from '@turnkeep/db'
import { servicesOf } from '../../access/console-person.ts'
import type { Transaction } from '../../core/database/store.ts'
import { revokeAndAudit } from '../tokens/revoking.ts'
import { toToken } from '../tokens/view.ts'

const isStaff = ({ principal: { role } }: TokenRow): boolean => isOperator(role) || role === 'viewer'

function mintedBy(db: Sql, { id, workspaceId, identities }: PersonRow): Promise<TokenRow[]> {
  return tokensDescendedFrom(db, { id, workspaceId, services: servicesOf(identities) })
}

export async function revokeMintedStaffTokens(
  tx: Transaction,
  person: PersonRow,
  by: Principal,
): Promise<void> {
  // A revocation waits for a minting with that token which is under way, so the next round finds the new token.
  for (;;) {
    const tokens = (await mintedBy(tx.db, person)).filter((token) => isStaff(token) && !token.revokedAt)
    if (tokens.length === 0) return
    for (const token of tokens) await revokeAndAudit(tx, token, by, 'person')
  }
}

/** An app's token stays valid when its console person is disabled, but that person's browsers are signed out. */
export async function endConsoleSessions({ db, hint }: Transaction, person: PersonRow): Promise<void> {
  for (const service of servicesOf(person.identities)) {
    const tokens = await validTokensOfService(db, person.workspaceId, service)
    for (const key of await deleteSessionsOf(
      db,
      tokens.map(({ id }) => id),
    ))
      hint({ kind: 'revoked', key })
  }
}

/** `selves` are the disabled person and the people that linking left of them. Their own tokens are not listed. */
export async function listMintedTokens(
  db: Sql,
  selves: PersonRow[],
): Promise<Pick<DisabledPerson, 'revokedTokens' | 'remainingTokens'>> {
  const [revoked, remaining] = [new Map<string, TokenRow>(), new Map<string, TokenRow>()]
  for (const person of selves) {
    for (const token of await mintedBy(db, person)) {
      const { id, principal, revokedAt, expiresAt } = token
      if (principal.kind === 'person' && principal.personId === person.id) continue
      if (revokedAt) {
        if (isStaff(token) && person.disabledAt && revokedAt >= person.disabledAt) revoked.set(id, token)
      } else if (!expiresAt || expiresAt > new Date()) remaining.set(id, token)
    }
  }
  return {
    revokedTokens: [...revoked.values()].map(toToken),
    remainingTokens: [...remaining.values()].map(toToken),
  }
}
