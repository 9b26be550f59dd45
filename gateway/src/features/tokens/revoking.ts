import type { Principal } from '@turnkeep/contracts'
import { insertAudit, revokeToken, type TokenRow } from '@turnkeep/db'
import type { Transaction } from '../../core/database/store.ts'

/** Why a token was revoked that nobody named: a sign-in with weaker claims, a change of config, or a disabled person. */
type Cause = 'claims' | 'config' | 'person'

/** Revokes a token and closes its connections. Gives its new row, or undefined if it was revoked already. */
export async function revokeAndAudit(
  { db, hint }: Transaction,
  token: TokenRow,
  actor: Principal,
  because?: Cause,
): Promise<TokenRow | undefined> {
  const revoked = await revokeToken(db, token)
  for (const { id } of revoked) hint({ kind: 'revoked', key: id })
  const row = revoked.find(({ id }) => id === token.id)
  if (!row) return undefined
  const detail = { name: row.name, role: row.principal.role, ...(because && { because }) }
  await insertAudit(db, {
    workspaceId: row.workspaceId,
    actor,
    what: 'token.revoked',
    target: row.id,
    detail,
  })
  return row
}
