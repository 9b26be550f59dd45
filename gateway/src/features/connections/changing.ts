/** Makes and removes connections, and the links that lead to one. Each change is audited. */
import { CONNECT_PATH, type Config, consoleUrlOf, type Output, type Principal } from '@turnkeep/contracts'
import {
  type ConnectionKey,
  closeAlert,
  deleteConnections,
  hashJson,
  insertAudit,
  insertConnectionLink,
  keyOfConnection,
  type SealedCredential,
  SHARED_HOLDER,
  storeConnection,
} from '@turnkeep/db'
import { Effect } from 'effect'
import { disabled, findDisabled } from '../../access/disabled.ts'
import { type Refusal, refuse } from '../../access/refusal.ts'
import type { Sealer } from '../../access/sealing.ts'
import { newSecret } from '../../access/secrets.ts'
import type { Transaction } from '../../core/database/store.ts'
import { NodeInfo } from '../../core/node/node.ts'
import { type StoredSource, storedRecipientOf } from './credentials.ts'
import { type EndingWait, endWaits } from './waiting.ts'

export const LINK_LIFE_MS = 600_000

export const NO_KEY =
  'Credentials are stored encrypted, and this server has no key. Set TURNKEEP_SECRET_KEY to 32 random characters or more.'

export const requireSealer: Effect.Effect<Sealer, Refusal, NodeInfo> = NodeInfo.use(({ sealer }) =>
  sealer ? Effect.succeed(sealer) : refuse('conflict', NO_KEY),
)

function audit(
  { db }: Transaction,
  actor: Principal,
  what: string,
  { workspaceId, source, holder }: ConnectionKey,
): Promise<void> {
  return insertAudit(db, { workspaceId, actor, what, target: source, detail: { holder } })
}

/** With the lock, a disabling that starts now waits, and then finds what this transaction stores. */
export async function refuseIfDisabled(
  { db }: Transaction,
  workspaceId: string,
  principal: Principal,
): Promise<void> {
  if (await findDisabled(db, workspaceId, principal, { lock: true })) throw disabled()
}

/** Stores a credential, and wakes the calls that wait for it. */
export async function connect(
  tx: Transaction,
  key: ConnectionKey,
  source: StoredSource,
  connectedBy: Principal,
  credential: SealedCredential,
): Promise<EndingWait[]> {
  const { workspaceId } = key
  await refuseIfDisabled(tx, workspaceId, connectedBy)
  await storeConnection(tx.db, key, { recipient: storedRecipientOf(source), connectedBy }, credential)
  await audit(tx, connectedBy, 'connection.made', key)
  const waits = await endWaits(tx, key)
  if (key.holder === SHARED_HOLDER)
    await closeAlert(tx.db, { workspaceId, kind: 'connection', target: key.source }, null)
  return waits
}

/** `reason` is a sentence for the model. */
export async function decline(
  tx: Transaction,
  key: ConnectionKey,
  actor: Principal,
  reason: string,
): Promise<EndingWait[]> {
  await audit(tx, actor, 'connection.declined', key)
  return endWaits(tx, key, reason)
}

/** Without a `source`, all of the holder's. */
export async function disconnect(
  tx: Transaction,
  whose: Parameters<typeof deleteConnections>[1],
  actor: Principal,
): Promise<void> {
  for (const row of await deleteConnections(tx.db, whose)) await audit(tx, actor, 'connection.removed', row)
}

/** `principal` is whom the link's page names, and who will have connected. */
export async function createConnectLink(
  tx: Transaction,
  config: Config,
  key: ConnectionKey,
  principal: Principal,
): Promise<Output<'connections.link'>> {
  await refuseIfDisabled(tx, key.workspaceId, principal)
  const secret = newSecret('tkc')
  const link = { ...keyOfConnection(key), digest: hashJson(secret), principal, sealed: null }
  const expiresAt = await insertConnectionLink(tx.db, link, LINK_LIFE_MS)
  const [base, path] = [consoleUrlOf(config), `${CONNECT_PATH}/${secret}`]
  return { path, url: base ? base + path : null, expiresAt: expiresAt.toISOString() }
}
