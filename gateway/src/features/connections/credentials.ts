/** Whose credential a principal uses, and what a stored credential holds. */
import { randomUUID } from 'node:crypto'
import {
  type AuthorisedSource,
  authorisedSources,
  type Config,
  type Principal,
  principalId,
  recipientOf,
  type SourceAuth,
} from '@turnkeep/contracts'
import {
  type ConnectionKey,
  type ConnectionRow,
  readConnection,
  type SealedCredential,
  SHARED_HOLDER,
  type Sql,
} from '@turnkeep/db'
import type { AuthorisationServer, RegisteredClient, Tokens } from '@turnkeep/runtime'
import type { Sealer } from '../../access/sealing.ts'

/** A source whose credential someone gives. Client credentials are the config's own, and are not stored. */
export type StoredSource = AuthorisedSource & { auth: Exclude<SourceAuth, { type: 'client-credentials' }> }

export const isStored = (source: AuthorisedSource | undefined): source is StoredSource =>
  source !== undefined && source.auth.type !== 'client-credentials'

/** Undefined for a service and a connection that is each person's own. Nothing falls back to another's. */
export function keyFor(
  workspaceId: string,
  { connection, auth }: StoredSource,
  principal: Principal,
): ConnectionKey | undefined {
  if (auth.identity === 'shared') return { workspaceId, source: connection, holder: SHARED_HOLDER }
  return principal.kind === 'person'
    ? { workspaceId, source: connection, holder: principalId(principal) }
    : undefined
}

export const personIdOf = ({ holder }: ConnectionKey): string | null =>
  /^person:(.*)/.exec(holder)?.[1] ?? null

/** A credential counts only while the config has the same kind of source at the same host. */
export const storedRecipientOf = (source: StoredSource): string =>
  `${source.auth.type} ${recipientOf(source)}`

export function stateOf(
  row: ConnectionRow | undefined,
  source: StoredSource,
): 'connected' | 'lapsed' | 'missing' {
  if (row?.recipient !== storedRecipientOf(source)) return 'missing'
  return row.sealed === null ? 'lapsed' : 'connected'
}

/** What is encrypted. Later releases must still read it. */
export interface Secret {
  accessToken: string
  refresh?:
    | { token: string; server: AuthorisationServer; registered: RegisteredClient | undefined }
    | undefined
}

/** Where a connection's `sealed` is stored, as the sealer wants it. */
export const placeOf = ({ workspaceId, source, holder }: ConnectionKey): string =>
  JSON.stringify(['connection', workspaceId, source, holder])

export function openSealed<T>(
  sealer: Sealer | undefined,
  key: ConnectionKey,
  sealed: string | null,
): T | undefined {
  const text = sealed === null ? undefined : sealer?.open(sealed, placeOf(key))
  return text === undefined ? undefined : JSON.parse(text)
}

/** The stored token with which this principal calls an HTTP tool, for masking a result that comes by callback. */
export async function findTokenOfTool(
  db: Sql,
  { config, sealer }: { config: Config; sealer: Sealer | undefined },
  { workspaceId, principal, tool }: { workspaceId: string; principal: Principal; tool: string },
): Promise<string | undefined> {
  const source = authorisedSources(config).find(({ section, key }) => section === 'tools' && key === tool)
  const key = isStored(source) && keyFor(workspaceId, source, principal)
  if (!key) return undefined
  return openSealed<Secret>(sealer, key, (await readConnection(db, key))?.sealed ?? null)?.accessToken
}

const REFRESH_MARGIN_MS = 60_000

export function refreshInMsOf({ expiresInMs }: Pick<Tokens, 'expiresInMs'>): number | undefined {
  return expiresInMs && expiresInMs - Math.min(REFRESH_MARGIN_MS, expiresInMs / 2)
}

export function sealCredential(
  sealer: Sealer,
  key: ConnectionKey,
  secret: Secret,
  scopes: string[],
  expiresInMs?: number,
): SealedCredential {
  return {
    sealed: sealer.seal(JSON.stringify(secret), placeOf(key)),
    version: randomUUID(),
    scopes,
    refreshInMs: secret.refresh && refreshInMsOf({ expiresInMs }),
  }
}
